// A row is an item on which a run made a dialogue of its own, with that dialogue's number of turns.
MATCH (made:Dialogue)-[:PURSUES]->(item:Item)
RETURN made.run AS run, item.event AS item, made.turns AS turns
