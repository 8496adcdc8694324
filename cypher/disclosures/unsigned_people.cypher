// A row counts what is recorded under a person's name. `person` is the enrolment of the key that signed it, and 0 where
// only the owner's key did. Whether the reader has that key from the person is not in the graph.
// Reviews and items are of no run.
MATCH (label:Label)
WHERE label.round <> 'R1' AND label.run IN $runs
OPTIONAL MATCH (label)-[:LABELS_AS]->(signed:Act)
RETURN label.run AS run, 'label' AS act, label.rater AS name, coalesce(signed.person, 0) AS person,
       min(label.event) AS event, count(*) AS number
UNION ALL
MATCH (review:Review)
OPTIONAL MATCH (review)-[:REVIEWS_AS]->(signed:Act)
RETURN 0 AS run, 'review' AS act, review.reviewer AS name, coalesce(signed.person, 0) AS person,
       min(review.event) AS event, count(*) AS number
UNION ALL
// An author's name is no warning by itself. It is compared with the others.
MATCH (item:Item)
WHERE item.author IS NOT NULL
RETURN 0 AS run, 'item' AS act, item.author AS name, 0 AS person, min(item.event) AS event, count(*) AS number
