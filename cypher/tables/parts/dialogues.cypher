// A row is a dialogue's score on a criterion, `score / divisor`: the minimum of its turns, their mean or the last,
// as $combine says. A dialogue with an unlabelled turn has no row.
WITH run, item, voice, criterion, count(*) AS labelled, min(value) AS lowest, sum(value) AS summed,
     max(CASE WHEN turn = item.turns THEN value END) AS last
WHERE labelled = item.turns
WITH run, item, voice, criterion,
     CASE WHEN $combine = 'mean' THEN summed WHEN $combine = 'last' THEN last ELSE lowest END AS score,
     CASE WHEN $combine = 'mean' THEN labelled ELSE 1 END AS divisor
