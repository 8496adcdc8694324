// How many of our constraints the database has.
SHOW CONSTRAINTS YIELD name WHERE name STARTS WITH 'sbl_'
RETURN count(*)
