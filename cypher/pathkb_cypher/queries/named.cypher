// The entities with this name, in any letter case.
MATCH (n:{{ graph.entity }})
WHERE toLower(toStringOrNull(n.{{ graph.name }})) = toLower($name)
RETURN {{ graph.id("n") }} AS id, n.{{ graph.name }} = $name AS exact
ORDER BY id
