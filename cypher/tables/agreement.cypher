// The counts behind every agreement statistic: each R2 rater's score of a dialogue, against each other's.
<<each_rater>>
<<dialogues>>
WITH run, item, criterion, voice AS part, score, divisor
<<pairs>>
