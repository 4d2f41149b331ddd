MATCH (n:{{ graph.entity }})
WITH {{ graph.id("n") }} AS id, {{ graph.name("n") }} AS name
WHERE id IS NOT NULL
RETURN id, name
