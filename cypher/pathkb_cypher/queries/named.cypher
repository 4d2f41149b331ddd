// The entities with this name, in any letter case.
MATCH (n:{{ graph.entity }})
WHERE toLower({{ graph.name("n") }}) = toLower($name) AND {{ graph.id("n") }} IS NOT NULL
RETURN {{ graph.id("n") }} AS id, {{ graph.name("n") }} = $name AS exact
ORDER BY id
