// A row is an act that a person signed, and how many labels or reviews carry it out. With none, it was dropped.
// Several statements can list one act, as each file of a rater has all of their labels so far. `event` is the first.
MATCH (act:Act)
OPTIONAL MATCH (label:Label)-[:LABELS_AS]->(act)
WITH act, count(label) AS labels
OPTIONAL MATCH (review:Review)-[:REVIEWS_AS]->(act)
WITH act, labels, count(review) AS reviews
RETURN act.person AS person, act.digest AS digest, min(act.event) AS event, max(labels + reviews) AS carried
