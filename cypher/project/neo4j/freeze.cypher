// Takes the lock that every loader needs, until its transaction ends.
MATCH (p:Projection)
SET p.version = p.version
