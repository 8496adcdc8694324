// A row counts the answers of a run whose standing labels are from the same `judges`. A person's label counts as ''.
MATCH (response:Response)<-[:RATES]-(label:Label)
WHERE NOT EXISTS { MATCH (label)<-[:WITHDRAWS]-(:Correction) }
WITH response.run AS run, response.event AS answer,
     collect(CASE WHEN label.round = 'R1' THEN label.rater ELSE '' END) AS judges
RETURN run, judges, count(*) AS answers
