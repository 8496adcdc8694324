// Loads the Arrow table $rows into a node table or an edge table.
COPY <table> FROM $rows
