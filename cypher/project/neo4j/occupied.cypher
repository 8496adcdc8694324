// A row if the database has any node.
MATCH (n) RETURN 1 LIMIT 1
