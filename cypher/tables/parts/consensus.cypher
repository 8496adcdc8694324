// A row is a turn's one `value`: the adjudication, else the mode of R2, else R1, of the rounds that are read.
<<each_round>>
WITH run, item, turn, criterion,
     coalesce(max(CASE WHEN voice = 'final' THEN value END),
              max(CASE WHEN voice = 'R2' THEN value END),
              max(CASE WHEN voice = 'R1' THEN value END)) AS chosen
WITH run, item, turn, criterion, '' AS voice, chosen AS value
