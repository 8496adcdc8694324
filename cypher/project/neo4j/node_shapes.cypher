// A row is a combination of labels and property names, with how many nodes have it.
MATCH (n)
RETURN labels(n), keys(n), count(*)
