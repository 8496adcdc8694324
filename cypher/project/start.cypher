// Marks the graph as holding nothing yet of the ledger $ledger, in schema $version.
MERGE (p:Projection {id: 0})
SET p.ledger = $ledger, p.version = $version, p.size = 0, p.root = ''
