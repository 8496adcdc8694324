// A row is one label's `vote` on one turn and criterion: hundredths on a scale, or a level's position from 0.
// It reads the labels of $runs that stood at $size, in $rounds, by $raters or, in $open_rounds, by anyone.
MATCH (r:Run)<-[:IN_RUN]-(request:Request)-[:ASKS]->(t:Turn)<-[:HAS_TURN]-(item:Item),
      (request)<-[:ANSWERS]-(:Response)<-[:RATES]-(label:Label)-[scored:SCORES]->(c:Criterion)
WHERE r.event IN $runs AND label.event + 0 < $size AND label.round IN $rounds
  AND (label.rater IN $raters OR label.round IN $open_rounds)
  AND NOT EXISTS { MATCH (label)<-[:WITHDRAWS]-(correction:Correction) WHERE correction.event < $size }
WITH r.event AS run, item, t.number AS turn, c.name AS criterion,
     label.round AS round, label.rater AS rater, scored.value AS vote
