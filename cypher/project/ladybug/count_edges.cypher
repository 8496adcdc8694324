// How many edges a table has.
MATCH ()-[n:<table>]->() RETURN count(*)
