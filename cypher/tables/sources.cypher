// For the note under a table of the round final: whose labels gave each dialogue its values.
// `part` is 0 if all are the judge's, 2 if all are people's or an adjudicator's, and 1 if there are some of each.
<<labels>>
<<modes>>
WITH run, item, turn, criterion, max(CASE WHEN rater = 'R1' THEN 0 ELSE 1 END) AS by_people
WITH run, item, min(by_people) + max(by_people) AS part
WITH run, item, '' AS criterion, part, 0 AS score, 1 AS divisor
<<cells>>
