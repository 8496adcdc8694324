// A row counts the dialogues that two voices (`part`) scored `a` and `b`, and that a `panel` of voices scored in all.
// A dialogue with several such pairs has rows of its own, so that an interval can leave it out whole.
<<facets>>
WITH run, item, by1, by2, by3, by4, by5, by6, criterion, divisor,
     count(*) AS panel, collect({voice: part, score: score}) AS ratings
UNWIND ratings AS one
UNWIND ratings AS other
WITH run, by1, by2, by3, by4, by5, by6, criterion, divisor, panel,
     CASE WHEN panel > 2 THEN item.event ELSE 0 END AS dialogue,
     one.voice AS first, one.score AS a, other.voice AS second, other.score AS b
WHERE first < second
RETURN run, by1, by2, by3, by4, by5, by6, criterion, divisor, panel, dialogue, first, a, second, b, count(*) AS n
