// Creates a node for each list of values in $rows.
UNWIND $rows AS row
CREATE (:<label> {<properties>})
RETURN count(*)
