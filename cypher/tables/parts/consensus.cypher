// The same rows as one_rater, for the rounds that combine raters. R2 is the mode of the R2 labels, and a tie
// has none. The final value is the adjudication, else that mode, else the R1 label of $rater.
MATCH (r:Run)<-[:IN_RUN]-(request:Request)-[:ASKS]->(t:Turn)<-[:HAS_TURN]-(item:Item),
      (request)<-[:ANSWERS]-(:Response)<-[:RATES]-(label:Label)-[scored:SCORES]->(c:Criterion)
WHERE r.event IN $runs AND label.event < $size
  AND (label.round = 'R2' OR ($round = 'final' AND (label.round = 'final' OR label.rater = $rater)))
WITH r.event AS run, item, t.number AS turn, c.name AS criterion, label.round AS round, scored.value AS vote,
     count(*) AS votes
WITH run, item, turn, criterion, round, max(votes) AS most, collect({vote: vote, votes: votes}) AS tally
UNWIND tally AS entry
WITH run, item, turn, criterion, round, most, entry WHERE entry.votes = most
WITH run, item, turn, criterion, round, min(entry.vote) AS mode, count(*) AS modes WHERE modes = 1
WITH run, item, turn, criterion,
     coalesce(max(CASE WHEN round = 'final' THEN mode END),
              max(CASE WHEN round = 'R2' THEN mode END),
              max(CASE WHEN round = 'R1' THEN mode END)) AS value
