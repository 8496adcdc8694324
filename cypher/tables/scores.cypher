// A cell is the mean, over dialogues, of the dialogue's score on one criterion.
<<labels>>
<<dialogues>>
WITH run, item, criterion, 0 AS part, score, divisor
<<cells>>
