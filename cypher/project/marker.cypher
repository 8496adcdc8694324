// The one row that says which ledger the graph was made from, and how much of it.
MATCH (p:Projection)
RETURN p.ledger, p.version, p.size, p.root
