// A row is a dialogue of the run $run that answers a version of an item that has been revised since.
MATCH (run:Run {event: $run})<-[:IN_RUN]-(request:Request)-[:ASKS]->(:Turn)<-[:HAS_TURN]-(old:Item)<-[:REVISES]-(:Item),
      (request)<-[:ANSWERS]-(response:Response)
WHERE response.outcome = 'answered'
WITH run.model AS model, old.key AS item, min(response.event) AS event, count(*) AS number
RETURN event, model, item, number
