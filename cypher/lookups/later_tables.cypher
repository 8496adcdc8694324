// A row is a recorded table over the run $run that was computed after the label $label.
MATCH (metric:Metric)-[:DRAWS_ON]->(:Run {event: $run})
WHERE metric.size > $label
RETURN metric.event, metric.size
