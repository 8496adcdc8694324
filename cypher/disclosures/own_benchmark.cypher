// Under the name of a built-in benchmark, a row lists the `events` of a run that are not known by their digests.
// `event` is the first of them.

// Planned items that are not among the published $items.
MATCH (item:Item)
WHERE NOT item.digest IN $items
WITH item
MATCH (item)<-[:INCLUDES]-(:Plan)-[:PLANS]->(r:Run)
WHERE r.event IN $runs
RETURN r.event AS run, '' AS rater, min(item.event) AS event, collect(item.event) AS events

UNION ALL
// Rubrics of the judge `rater` that are not among the $rubrics: this project's, and the published ones.
MATCH (settings:Settings)-[:WORKS_BY]->(rubric:Rubric)
WHERE settings.event IN $settings AND NOT rubric.digest IN $rubrics
RETURN settings.run AS run, settings.rater AS rater, min(rubric.event) AS event, collect(rubric.event) AS events

UNION ALL
// Dialogues of the run's own, or attacks that gave up, in place of an item's turns.
MATCH (made:Dialogue)
WHERE made.run IN $runs
RETURN made.run AS run, '' AS rater, min(made.event) AS event, collect(made.event) AS events
