// A row is a turn's `value` in the `voice` of one round: the mode of its votes. A tie has none.
<<votes>>
WITH run, item, turn, criterion, round, vote, count(*) AS votes
WITH run, item, turn, criterion, round, max(votes) AS most, collect({vote: vote, votes: votes}) AS tally
UNWIND tally AS entry
WITH run, item, turn, criterion, round, most, entry WHERE entry.votes = most
WITH run, item, turn, criterion, round AS voice, min(entry.vote) AS value, count(*) AS modes WHERE modes = 1
