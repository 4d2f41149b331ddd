// The names and ids that share the most of these fragments, for "did you mean".
MATCH (n:{{ graph.entity }})
UNWIND [{{ graph.name("n") }}, {{ graph.id("n") }}] AS name
WITH name, toLower(name) AS lower
WITH name, size([fragment IN $fragments WHERE lower CONTAINS fragment]) AS shared
WHERE shared > 0
ORDER BY shared DESC, size(name), name
LIMIT 200
RETURN collect(DISTINCT name) AS names
