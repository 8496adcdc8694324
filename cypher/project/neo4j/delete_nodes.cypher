// Deletes the nodes with any of $labels or, with $everything, all nodes; never the marker.
MATCH (n)
WHERE ($everything OR any(label IN labels(n) WHERE label IN $labels))
  AND NOT (labels(n) = ['Projection'] AND coalesce(n.id, -1) = 0)
CALL (n) { DETACH DELETE n } IN TRANSACTIONS OF 50000 ROWS
