// Creates an edge for each list in $rows: the two keys, then its values. Returns how many found both ends.
UNWIND $rows AS row
MATCH (a:<source> {<source_key>: row[0]})
MATCH (b:<target> {<target_key>: row[1]})
CREATE (a)-[:<type> {<properties>}]->(b)
RETURN count(*)
