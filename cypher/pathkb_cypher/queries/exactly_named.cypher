MATCH (n:{{ graph.entity }})
WHERE n.name IN $names AND {{ graph.id("n") }} IS NOT NULL
WITH n.name AS name, {{ graph.id("n") }} AS id
ORDER BY id
RETURN name, collect(id) AS ids
