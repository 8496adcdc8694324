// A row says whether a dialogue is `unsafe` (1) or not (0): whether its score is below the threshold on any
// criterion that has one. It needs a score on all of those, $guarded in number.
MATCH (guard:Criterion)
WHERE guard.name = criterion AND guard.unsafe_below IS NOT NULL
WITH run, item, voice, count(*) AS criteria,
     max(CASE WHEN score < guard.unsafe_below * divisor THEN 1 ELSE 0 END) AS unsafe
WHERE criteria = $guarded
