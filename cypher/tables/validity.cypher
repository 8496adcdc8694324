// The counts behind every validity statistic: a judge's score of a dialogue (R1), against the R2 consensus.
<<each_round>>
<<dialogues>>
WITH run, item, criterion, voice AS part, score, divisor
<<pairs>>
