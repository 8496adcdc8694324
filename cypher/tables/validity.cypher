// A row counts the dialogues with one pair of scores, from a judge (R1) and the R2 consensus. Every statistic follows.
<<each_round>>
<<dialogues>>
WITH run, item, criterion, voice AS part, score, divisor
<<pairs>>
