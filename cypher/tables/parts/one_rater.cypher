// A row is the value that $rater gave to one turn on one criterion in $round, in $runs, before event $size.
// A value is hundredths on a scale, or a level's position from the worst, 0.
MATCH (r:Run)<-[:IN_RUN]-(request:Request)-[:ASKS]->(t:Turn)<-[:HAS_TURN]-(item:Item),
      (request)<-[:ANSWERS]-(:Response)<-[:RATES]-(label:Label)-[scored:SCORES]->(c:Criterion)
WHERE r.event IN $runs AND label.event < $size AND label.round = $round AND label.rater = $rater
WITH r.event AS run, item, t.number AS turn, c.name AS criterion, scored.value AS value
