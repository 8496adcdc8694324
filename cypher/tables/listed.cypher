// `n` is the number of items of the data set that have `part` turns.
<<items>>
WITH 0 AS run, item, '' AS criterion, item.turns AS part, 0 AS score, 1 AS divisor
<<cells>>
