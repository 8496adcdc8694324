// A row is a property of a table.
CALL table_info('<table>') RETURN name, type
