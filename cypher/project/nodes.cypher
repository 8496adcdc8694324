// A row is a node that events $start to $stop made. <Names> come from graph/schema.py, never from a user.
MATCH (n:<label>)
WHERE n.event >= $start AND n.event < $stop
RETURN <columns>
