// The vocabulary that was counted over exactly a group's items. A row has its distinct n-grams of one `length`, and
// their `total` uses. Single tokens have a row for each number of uses (`part`), from which the entropy follows.
<<items>>
WITH 0 AS run, item, '' AS criterion, 0 AS part, 0 AS score, 1 AS divisor
<<facets>>
OPTIONAL MATCH (item)<-[:COUNTS]-(counted:Vocabulary)
WITH by1, by2, by3, by4, by5, by6, item, collect(coalesce(counted.event, 0)) AS events
WITH by1, by2, by3, by4, by5, by6, count(*) AS members, collect({events: events}) AS entries
UNWIND entries AS entry
UNWIND entry.events AS event
WITH by1, by2, by3, by4, by5, by6, members, event, count(*) AS covered WHERE covered = members
MATCH (vocabulary:Vocabulary)-[:FINDS]->(found:Frequency)
WHERE vocabulary.event = event AND vocabulary.items = members
RETURN 0 AS run, by1, by2, by3, by4, by5, by6, found.length AS length,
       CASE WHEN found.length = 1 THEN found.uses ELSE 0 END AS part,
       sum(found.grams) AS grams, sum(found.grams * found.uses) AS total
