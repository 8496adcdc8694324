// A row counts a run's responses with one outcome. A judge's reply counts only if a content filter stopped it.
MATCH (response:Response)
RETURN response.run AS run, response.outcome AS outcome, count(*) AS replies
UNION ALL
MATCH (judgment:Judgment)
WHERE judgment.outcome = 'blocked'
RETURN judgment.run AS run, judgment.outcome AS outcome, count(*) AS replies
