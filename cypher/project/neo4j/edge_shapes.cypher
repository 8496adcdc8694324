// A row is a type and its property names, with how many edges have them.
MATCH ()-[n]->()
RETURN [type(n)], keys(n), count(*)
