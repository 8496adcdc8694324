// A row is an edge that events $start to $stop made: an edge is as old as the node that it leaves.
MATCH (a:<source>)-[n:<type>]->(b:<target>)
WHERE a.event >= $start AND a.event < $stop
RETURN <columns>
