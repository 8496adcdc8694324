// A planned dialogue is missing unless it has a score on each of the $criteria. A run has one row here with the
// `items` that it planned, and one with those that are `scored`. `event` is the first of them.
// The steps are those of the tables, and so are their parameters. An attack that gave up needs no score.
<<plans>>
WITH run, item, turns WHERE turns > 0
RETURN run, false AS scored, min(item.event) AS event, collect(item.event) AS items
UNION ALL
<<labels>>
<<consensus>>
<<dialogues>>
WITH run, item, criterion WHERE criterion IN $criteria
WITH run, item.event AS item, count(*) AS criteria WHERE criteria = size($criteria)
RETURN run, true AS scored, min(item) AS event, collect(item) AS items
