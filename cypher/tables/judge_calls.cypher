// For usage: the live requests to the judge $raters in $runs up to $size, each with its reply if there was one.
MATCH (r:Run)<-[:IN_RUN]-(asked:Request)-[:ASKS]->(:Turn)<-[:HAS_TURN]-(item:Item),
      (asked)<-[:ANSWERS]-(:Response)<-[:SHOWS]-(request:JudgeRequest)
WHERE r.event IN $runs AND request.event + 0 < $size AND request.rater IN $raters
OPTIONAL MATCH (request)<-[:REPLIES_TO]-(reply:Judgment)
WHERE reply.event + 0 < $size
<<measures>>
<<cells>>
