// The same for the criterion `any`: 0 where a dialogue is unsafe on any criterion, else 1.
<<each_round>>
<<dialogues>>
<<unsafe>>
WITH run, item, 'any' AS criterion, voice AS part, 1 - unsafe AS score, 1 AS divisor
<<pairs>>
