UNWIND range(0, size($id) - 1) AS i
MATCH {{ graph.node("n", "$id[i]") }}
WHERE n.{{ graph.name }} IS NULL OR n.{{ graph.name }} <> $name[i]
SET n.{{ graph.name }} = $name[i]
