// For `method`. A row counts `n` things that were done out of turn to a run from which the sample `event` was drawn.

// Responses that came after the draw.
MATCH (sample:Sample)-[:DRAWS_FROM]->(r:Run)
WHERE r.event IN $runs
WITH r.event AS run, sample.event AS event
MATCH (response:Response)
WHERE response.run = run AND response.event > event AND response.event < $size
RETURN event, run, 'asked' AS kind, 0 AS item, count(*) AS n

UNION ALL
// Judges' labels that came after it.
MATCH (sample:Sample)-[:DRAWS_FROM]->(r:Run)
WHERE r.event IN $runs
WITH r.event AS run, sample.event AS event
MATCH (label:Label)
WHERE label.run = run AND label.round = 'R1' AND label.event > event AND label.event < $size
RETURN event, run, 'judged' AS kind, 0 AS item, count(*) AS n

UNION ALL
// People's labels that came before it, in a row for each `item`.
MATCH (sample:Sample)-[:DRAWS_FROM]->(r:Run)
WHERE r.event IN $runs
WITH r.event AS run, sample.event AS event
MATCH (label:Label)
WHERE label.run = run AND label.round = 'R2' AND label.event < event
WITH run, event, label
MATCH (label)-[:RATES]->(:Response)-[:ANSWERS]->(:Request)-[:ASKS]->(:Turn)<-[:HAS_TURN]-(rated:Item)
RETURN event, run, 'labelled' AS kind, rated.event AS item, count(*) AS n
