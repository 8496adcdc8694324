// A row is an item of the release whose event is $release or, where that is 0, a latest version as of $size.
MATCH (item:Item)
WHERE item.event < $size
OPTIONAL MATCH (item)<-[:REVISES]-(newer:Item)
WITH item, count(CASE WHEN newer.event < $size THEN 1 END) AS revisions
OPTIONAL MATCH (item)<-[:RELEASES]-(frozen:Release)
WITH item, revisions, count(CASE WHEN frozen.event = $release THEN 1 END) AS released
WHERE released > 0 OR ($release = 0 AND revisions = 0)
