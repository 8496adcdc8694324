// Moves the marker of $ledger from $old to $size and $root, in the transaction that loads those events.
// No row: someone else did. The first SET takes Neo4j's write lock before the marker is read.
MATCH (p:Projection)
SET p.version = p.version
WITH p WHERE p.ledger = $ledger AND p.size = $old
SET p.size = $size, p.root = $root
RETURN p.size
