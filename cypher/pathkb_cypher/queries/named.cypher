// The entities with these names, in any letter case. The keys of $names are in lower case.
MATCH (n:{{ graph.entity }})
WITH n, {{ graph.name("n") }} AS name
WHERE $names[toLower(name)] AND {{ graph.id("n") }} IS NOT NULL
RETURN {{ graph.id("n") }} AS id, name
ORDER BY id
