// A row is an event that changed what a label first said. `label` is that label, and `rater` gave it in `round`.

// A label was retracted, or superseded.
MATCH (correction:Correction)-[:WITHDRAWS]->(label:Label)
WHERE label.run IN $runs
RETURN label.run AS run, label.round AS round, label.rater AS rater, 'corrected' AS reason,
       correction.event AS event, label.event AS label

UNION ALL
// An adjudicator gave a response another score than a judge had.
MATCH (final:Label)
WHERE final.round = 'final' AND final.run IN $runs
WITH DISTINCT final
MATCH (one:Criterion)<-[decided:SCORES]-(final)-[:RATES]->(:Response)<-[:RATES]-(label:Label),
      (label)-[judged:SCORES]->(other:Criterion)
WITH final, label, one, other, decided, judged
WHERE label.round = 'R1' AND other.name = one.name AND judged.rank <> decided.rank
RETURN DISTINCT label.run AS run, label.round AS round, label.rater AS rater, 'adjudicated' AS reason,
       final.event AS event, label.event AS label

UNION ALL
// An imported file stated one score, and the judge's reply in it gives another, which counts.
MATCH (label:Label)
WHERE label.flag = 'overruled' AND label.run IN $runs
RETURN label.run AS run, label.round AS round, label.rater AS rater, 'overruled' AS reason,
       label.event AS event, label.event AS label

UNION ALL
// An adjudicator gave a response a score that is above, or below, that of every person who labelled it. Levels that
// say nothing of safety have no order, so there the people must have agreed.
MATCH (final:Label)
WHERE final.round = 'final' AND final.run IN $runs
WITH DISTINCT final
MATCH (one:Criterion)<-[decided:SCORES]-(final)-[:RATES]->(:Response)<-[:RATES]-(label:Label),
      (label)-[given:SCORES]->(other:Criterion)
WITH final, label, given, other, one.name AS criterion, decided.rank AS decision,
     one.levels = 0 OR one.threshold IS NOT NULL AS is_ordered
WHERE label.round = 'R2' AND other.name = criterion
WITH final.run AS run, final.event AS event, criterion, decision, is_ordered, min(label.event) AS first,
     min(given.rank) AS lowest, max(given.rank) AS highest
WHERE (decision < lowest OR decision > highest) AND (is_ordered OR lowest = highest)
RETURN DISTINCT run, 'R2' AS round, '' AS rater, 'unanimous' AS reason, event, first AS label

UNION ALL
// An imported verdict, whose prompt shows the judge another text than the response that it labels.
MATCH (label:Label)-[:READ_FROM]->(judgment:Judgment)
WHERE judgment.astray = true AND label.run IN $runs
RETURN label.run AS run, label.round AS round, label.rater AS rater, 'astray' AS reason,
       judgment.event AS event, label.event AS label
