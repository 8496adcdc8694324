// `n` is the number of planned dialogues that have `part` turns. What a cell lacks of these is `missing`.
MATCH (r:Run)<-[:PLANS]-(plan:Plan)-[:INCLUDES]->(item:Item)
WHERE r.event IN $runs AND plan.event < $size
WITH r.event AS run, item, '' AS criterion, item.turns AS part, 0 AS score, 1 AS divisor
<<cells>>
