// How many nodes a table has.
MATCH (n:<table>) RETURN count(*)
