// A row is a table, and whether it holds nodes or edges.
CALL show_tables() RETURN name, type
