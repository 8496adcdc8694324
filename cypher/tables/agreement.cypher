// A row counts the dialogues to which one R2 rater gave the score `a` and another `b`. Every statistic follows.
<<each_rater>>
<<dialogues>>
WITH run, item, criterion, voice AS part, score, divisor
<<pairs>>
