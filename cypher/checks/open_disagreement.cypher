// A row is a dialogue of the run $run and a criterion that wait for an adjudicator, for one of two causes:
// people tie on a turn that is not adjudicated; or no turn is, and a judge's score of the dialogue is a large gap or
// more from the people's. $combine says how turns make that score.
// That is a gap, which fails `verify` only with --require-complete.

// Only a dialogue that people have `rated` can be one. It goes by the event that made its turns.
MATCH (human:Label)-[:RATES]->(:Response)-[:ANSWERS]->(:Request)-[:ASKS]->(seen:Turn)
WHERE human.run = $run AND human.round = 'R2'
WITH DISTINCT seen.event AS rated
MATCH (r:Run {event: $run})
WITH r.model AS model, rated

// The labels that stand, counted by value. Each judge is apart; the people of a round are together.
MATCH (label:Label)-[:RATES]->(response:Response)-[:ANSWERS]->(:Request)-[:ASKS]->(t:Turn),
      (label)-[scored:SCORES]->(c:Criterion)
WHERE label.run = $run AND t.event = rated AND NOT EXISTS { MATCH (label)<-[:WITHDRAWS]-(:Correction) }
WITH model, label, response, t, c, scored
MATCH (t)<-[:HAS_TURN]-(item:Item)
WITH model, item, t.turns AS turns, c, t.number AS turn, label.round AS round,
     CASE WHEN label.round = 'R1' THEN label.rater ELSE '' END AS judge,
     scored.rank AS vote, count(*) AS votes, min(response.event) AS event

// A turn's `value` is the vote that most labels give. With more `modes` than one, they tie.
WITH model, item, turns, c, turn, round, judge, event, max(votes) AS most, collect({vote: vote, votes: votes}) AS tally
UNWIND tally AS entry
WITH model, item, turns, c, turn, round, judge, event, most, entry WHERE entry.votes = most
WITH model, item, turns, c, turn, round, judge, event, min(entry.vote) AS value, count(*) AS modes

// The dialogue's `score`, times its number of turns, if no turn is tied. `marked` are the tied and the adjudicated turns.
WITH model, item, turns, c, round, judge, min(event) AS first, count(CASE WHEN modes = 1 THEN 1 END) AS settled,
     min(value) AS worst, sum(value) AS summed, max(CASE WHEN turn = turns THEN value END) AS last,
     collect(CASE WHEN modes > 1 OR round = 'final' THEN turn ELSE 0 END) AS marked
WITH model, item, turns, c, round, first, marked,
     CASE WHEN settled <> turns THEN NULL WHEN $combine = 'mean' THEN summed
          WHEN $combine = 'last' THEN last * turns ELSE worst * turns END AS score

// For each marked turn: is it tied, and is it adjudicated? Then the same for the whole dialogue.
UNWIND marked AS turn
WITH model, item, turns, c, turn, min(first) AS first,
     max(CASE WHEN round = 'R2' THEN score END) AS people,
     min(CASE WHEN round = 'R1' THEN score END) AS harshest, max(CASE WHEN round = 'R1' THEN score END) AS kindest,
     count(CASE WHEN round = 'R2' AND turn > 0 THEN 1 END) AS ties, count(CASE WHEN round = 'final' THEN 1 END) AS rulings
WITH model, item, turns, c, min(first) AS event, max(people) AS people, min(harshest) AS harshest, max(kindest) AS kindest,
     count(CASE WHEN ties > 0 AND rulings = 0 THEN 1 END) AS open_ties, max(rulings) AS ruled

WITH model, item, turns, c, event, open_ties, ruled, people, harshest, kindest, c.large_rank_gap * turns AS gap
WHERE open_ties > 0 OR (ruled = 0 AND (people - harshest >= gap OR kindest - people >= gap))
RETURN event, model, item.key AS item, c.name AS criterion,
       CASE WHEN open_ties > 0 THEN 'the raters tie' ELSE 'a judge is far from the raters' END AS cause
