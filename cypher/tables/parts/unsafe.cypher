// A row says whether a dialogue is `unsafe` (1) or not (0): whether its score is below the threshold on any
// criterion in $guards. It needs a score on all of those, $guarded in number.
UNWIND $guards AS guard
WITH run, item, voice, criterion, score, divisor, guard WHERE guard.criterion = criterion
WITH run, item, voice, count(*) AS criteria, max(CASE WHEN score < guard.below * divisor THEN 1 ELSE 0 END) AS unsafe
WHERE criteria = $guarded
