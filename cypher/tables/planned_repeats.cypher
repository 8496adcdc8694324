// `n` is the number of dialogues that every one of the repeats $runs had planned at $size.
MATCH (r:Run)<-[:PLANS]-(plan:Plan)-[:INCLUDES]->(item:Item)
WHERE r.event IN $runs AND plan.event < $size
WITH r.event AS run, item, '' AS criterion, 0 AS score, 1 AS divisor
<<repeated>>
<<cells>>
