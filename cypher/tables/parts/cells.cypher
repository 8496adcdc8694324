// A row is a cell, whose value is `total / divisor / n`. With means, dialogues of each length have their own row.
// Cells over the same items have the same `fingerprint`.
<<facets>>
RETURN run, by1, by2, by3, by4, by5, by6, criterion, part, divisor,
       count(*) AS n, sum(score) AS total, sum(score * score) AS squares, sum(item.fingerprint) AS fingerprint
