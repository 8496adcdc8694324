// A row is a response that answers no request.
MATCH (response:Response)
WHERE NOT EXISTS { MATCH (response)-[:ANSWERS]->(:Request) }
RETURN response.event AS event
