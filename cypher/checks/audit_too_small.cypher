// A row is an audit that drew less than 20% of its batch.
MATCH (audit:Audit)-[covers:COVERS]->(:Item)
WITH audit.event AS event, count(*) AS batch, count(CASE WHEN covers.drawn THEN 1 END) AS number
WHERE number * 100 < batch * 20
RETURN event, number
