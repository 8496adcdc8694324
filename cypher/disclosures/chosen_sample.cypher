// A row is a draw that the owner could steer: `event` is a run's plan, or a sample for people to label.

// Its seed is not the default, 0. Many seeds can be tried on a copy of the ledger.
// A seed that a study had fixed for this run, before the run began, was not picked for its results.
MATCH (plan:Plan)-[:PLANS]->(r:Run)
WHERE plan.seed > 0 AND r.event IN $runs
OPTIONAL MATCH (study:Study)-[:CALLS_FOR]->(arm:Arm)
WITH r.event AS run, plan.event AS event,
     count(CASE WHEN study.seed = plan.seed AND study.event < r.event AND arm.model = r.model
                 AND arm.variant = r.variant AND arm.repeat = r.repeat THEN 1 END) AS fixed
WHERE fixed = 0
RETURN run, 'plan' AS reason, event, 0 AS label
UNION ALL
// Every sample for people. It is at issue unless its seed is the default, a study's, or one that the reader gave; and
// where it is left unfinished beside another.
MATCH (sample:Sample)-[:DRAWS_FROM]->(r:Run)
WHERE r.event IN $runs
RETURN r.event AS run, 'sample' AS reason, sample.event AS event, 0 AS label

UNION ALL
// The samples $passing are of the first version, which passed over labelled dialogues. This `label` came before one.
MATCH (sample:Sample)-[:DRAWS_FROM]->(r:Run)
WHERE r.event IN $runs AND sample.event IN $passing
WITH r.event AS run, sample.event AS event
MATCH (label:Label)
WHERE label.round = 'R2' AND label.run = run AND label.event < event
RETURN run, 'labelled' AS reason, event, label.event AS label

UNION ALL
// A run had a draw, and its plan grew after it had results: `event` is the later part of the plan.
MATCH (drawn:Plan)-[:PLANS]->(r:Run)
WHERE drawn.seed IS NOT NULL AND r.event IN $runs
WITH DISTINCT r.event AS run
MATCH (response:Response)
WHERE response.run = run
WITH run, min(response.event) AS began
MATCH (later:Plan)-[:PLANS]->(grown:Run)
WHERE grown.event = run AND later.event > began
RETURN run, 'grown' AS reason, later.event AS event, 0 AS label
