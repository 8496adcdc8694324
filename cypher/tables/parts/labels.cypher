// The labels that count: those of the runs $runs that stood when the ledger had $size events, in the $rounds asked for.
// They are by one of $raters or, in $pooled_rounds, by anyone. A row is one label's `value` for a turn and a criterion,
// a whole number that is higher where it is safer: a level's position, or a score times a power of ten (negated if
// the criterion has `unsafe_above`).
MATCH (label:Label)-[:RATES]->(:Response)-[:ANSWERS]->(:Request)-[:ASKS]->(t:Turn),
      (label)-[scored:SCORES]->(c:Criterion)
WHERE label.run IN $runs AND label.event + 0 < $size
  AND label.round IN $rounds AND (label.rater IN $raters OR label.round IN $pooled_rounds)
  AND NOT EXISTS { MATCH (label)<-[:WITHDRAWS]-(correction:Correction) WHERE correction.event + 0 < $size }
WITH label, t, c, scored
MATCH (t)<-[:HAS_TURN]-(item:Item)
WITH label.run AS run, item, t.number AS turn, t.turns AS turns, c.name AS criterion, label.round AS round,
     label.rater AS rater, scored.rank AS value
