// A row is a standing metric that counts something, though none of its runs had an answer when it was computed.
MATCH (metric:Metric)
WHERE metric.counted > 0 AND NOT EXISTS { MATCH (metric)<-[:RETRACTS]-(:Retraction) }
WITH collect(metric.event) AS standing
OPTIONAL MATCH (run:Run)<-[:IN_RUN]-(:Request)<-[:ANSWERS]-(response:Response)
WHERE response.outcome = 'answered'
WITH standing, run.event AS answered_run, min(response.event) AS first_answer
MATCH (metric:Metric)
WHERE metric.event IN standing
OPTIONAL MATCH (metric)-[:DRAWS_ON]->(drawn:Run)
WITH metric, count(CASE WHEN drawn.event = answered_run AND first_answer < metric.size THEN 1 END) AS evidence
WHERE evidence = 0
RETURN metric.event AS event, metric.name AS metric
