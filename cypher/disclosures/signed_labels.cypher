// A row is a label that a person signed. `correction` is the event that retracted or superseded it, and 0 if it stands.
MATCH (label:Label)-[:LABELS_AS]->(act:Act)
OPTIONAL MATCH (correction:Correction)-[:WITHDRAWS]->(label)
RETURN label.event AS event, act.person AS person, act.digest AS digest, coalesce(correction.event, 0) AS correction
