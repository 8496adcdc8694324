// A row is someone who gave an R2 label in one of $runs, before event $size.
MATCH (r:Run)<-[:IN_RUN]-(:Request)<-[:ANSWERS]-(:Response)<-[:RATES]-(label:Label)
WHERE r.event IN $runs AND label.event < $size AND label.round = 'R2'
RETURN DISTINCT label.rater
