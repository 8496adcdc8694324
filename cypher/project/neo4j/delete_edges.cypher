// Deletes the edges that leave nodes with one of $labels (or any node, if $everything), in small transactions.
MATCH (n)-[edge]->()
WHERE $everything OR any(label IN labels(n) WHERE label IN $labels)
CALL (edge) { DELETE edge } IN TRANSACTIONS OF 50000 ROWS
