// A row is a turn's `value` in the `voice` of one rater.
<<votes>>
WITH run, item, turn, criterion, rater AS voice, vote AS value
