// For one label: its nodes, those with a key, and a key that several of them have.
MATCH (n:{{ graph.entity }})
WITH {{ graph.id("n") }} AS key, count(*) AS nodes
RETURN sum(nodes) AS nodes, count(key) AS keyed, min(CASE WHEN nodes > 1 THEN key END) AS repeated
