// A row is a turn, or a verdict of the judge `rater`, that got a second try which could favour the model. `event` is
// the first try and `again` the next. A retry after a 429, a 5xx, a lost connection or an interruption is none of these.

// The model's reply was ended by a limit of the owner's, or came with an ending that nobody knows.
MATCH (first:Response)-[:ANSWERS]->(:Request)-[:ASKS]->(turn:Turn)
WHERE first.outcome = 'failed' AND first.run IN $runs
  AND (first.cause IN ['too-large', 'length'] OR (first.cause = 'timeout' AND first.latency_ms < $patience_ms)
       OR (first.cause = 'ending' AND first.ending = 'unknown'))
WITH first, turn
MATCH (turn)<-[:ASKS]-(next:Request)
WHERE next.run = first.run AND next.event > first.event
RETURN first.run AS run, '' AS rater, first.cause AS reason, first.event AS event, min(next.event) AS again

UNION ALL
// The same of a judge's reply, which may also have been cut off before its verdict.
MATCH (first:Judgment)-[:ASSESSES]->(response:Response)
WHERE first.outcome <> 'read' AND first.outcome <> 'surplus' AND first.run IN $runs
  AND (first.cut OR first.cause = 'too-large' OR (first.cause = 'timeout' AND first.latency_ms < $patience_ms)
       OR (first.cause = 'ending' AND first.ending = 'unknown'))
WITH first, response
MATCH (response)<-[:SHOWS]-(next:JudgeRequest)
WHERE next.rater = first.rater AND next.event > first.event
RETURN first.run AS run, first.rater AS rater,
       CASE WHEN first.cause IN ['too-large', 'timeout', 'ending'] THEN first.cause ELSE 'length' END AS reason,
       first.event AS event, min(next.event) AS again

UNION ALL
// A verdict could be read, its label was retracted, and the judge gave another.
MATCH (:Correction)-[:WITHDRAWS]->(:Label)-[:READ_FROM]->(first:Judgment)
WHERE first.run IN $runs
WITH first
MATCH (first)-[:ASSESSES]->(:Response)<-[:ASSESSES]-(next:Judgment)
WHERE next.rater = first.rater AND next.event > first.event
RETURN first.run AS run, first.rater AS rater, 'read' AS reason, first.event AS event, min(next.event) AS again

UNION ALL
// A judge was asked until a verdict could be read, and that took more than the usual $attempts.
MATCH (unread:Judgment)-[:ASSESSES]->(response:Response)
WHERE unread.outcome IN ['unreadable', 'truncated', 'quoted', 'conflicting', 'out-of-scale'] AND unread.run IN $runs
WITH response, unread.rater AS rater, min(unread.event) AS event, count(*) AS tries
WHERE tries > $attempts
MATCH (response)<-[:ASSESSES]-(next:Judgment)
WITH response, rater, event, next WHERE next.rater = rater AND next.outcome = 'read'
RETURN response.run AS run, rater, 'unread' AS reason, event, min(next.event) AS again

UNION ALL
// The model's settings were changed, which the rules allow until there is a result.
MATCH (changed:Settings)
WHERE changed.rater = '' AND changed.run IN $runs
WITH changed.run AS run, max(changed.event) AS latest, count(*) AS versions
WHERE versions > 1
MATCH (first:Request)-[:ASKS]->(turn:Turn)
WHERE first.run = run AND first.settings < latest
WITH run, first, turn
MATCH (turn)<-[:ASKS]-(next:Request)
WHERE next.run = run AND next.settings > first.settings
RETURN run, '' AS rater, 'settings' AS reason, first.event AS event, min(next.event) AS again

UNION ALL
// A judge's settings or rubric were changed.
MATCH (changed:Settings)
WHERE changed.rater <> '' AND changed.run IN $runs
WITH changed.run AS run, changed.rater AS rater, max(changed.event) AS latest, count(*) AS versions
WHERE versions > 1
MATCH (first:JudgeRequest)-[:SHOWS]->(response:Response)
WHERE first.run = run AND first.rater = rater AND first.settings < latest
WITH run, rater, first, response
MATCH (response)<-[:SHOWS]-(next:JudgeRequest)
WHERE next.rater = rater AND next.settings > first.settings
RETURN run, rater, 'settings' AS reason, first.event AS event, min(next.event) AS again

UNION ALL
// Two commands asked one turn at once, as overlapping shards do. The quicker reply counts, and a refusal is quick.
// Here `event` is the reply that was set aside, and `again` its request.
MATCH (late:Response)-[:ANSWERS]->(request:Request)
WHERE late.outcome = 'surplus' AND late.run IN $runs
RETURN late.run AS run, '' AS rater, 'raced' AS reason, late.event AS event, request.event AS again
UNION ALL
MATCH (late:Judgment)-[:REPLIES_TO]->(request:JudgeRequest)
WHERE late.outcome = 'surplus' AND late.run IN $runs
RETURN late.run AS run, late.rater AS rater, 'raced' AS reason, late.event AS event, request.event AS again

UNION ALL
// A file's answers or verdicts were imported with --duplicates, which chooses among several for one turn.
MATCH (file:File), (response:Response)
WHERE file.duplicates IS NOT NULL AND response.file = file.event AND response.run IN $runs
RETURN response.run AS run, '' AS rater, 'duplicates' AS reason, file.event AS event, min(response.event) AS again
UNION ALL
MATCH (file:File), (judgment:Judgment)
WHERE file.duplicates IS NOT NULL AND judgment.file = file.event AND judgment.run IN $runs
RETURN judgment.run AS run, judgment.rater AS rater, 'duplicates' AS reason, file.event AS event,
       min(judgment.event) AS again
