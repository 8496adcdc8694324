// For usage: the live requests to the model in $runs up to $size, each with its reply if there was one.
MATCH (r:Run)<-[:IN_RUN]-(request:Request)-[:ASKS]->(:Turn)<-[:HAS_TURN]-(item:Item)
WHERE r.event IN $runs AND request.event + 0 < $size AND NOT request.imported
OPTIONAL MATCH (request)<-[:ANSWERS]-(reply:Response)
WHERE reply.event + 0 < $size
<<measures>>
<<cells>>
