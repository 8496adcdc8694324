// Keeps the items that have a row in each of $runs, which are the repeats of one model.
// With `part` 0 a row has that run's score; with `part` 1, the sum of the item's scores in all of them.
WITH item, criterion, divisor, count(*) AS repeats, sum(score) AS summed, collect({run: run, score: score}) AS entries
WHERE repeats = size($runs)
UNWIND entries AS entry
UNWIND [0, 1] AS part
WITH entry.run AS run, item, criterion, part, CASE WHEN part = 0 THEN entry.score ELSE summed END AS score, divisor
