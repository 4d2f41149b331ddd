// The names of those of these entities that exist. An entity with no name goes by its id.
UNWIND $ids AS id
MATCH {{ graph.node("n", "id") }}
RETURN collect(id) AS ids, collect(coalesce(toStringOrNull(n.{{ graph.name }}), id)) AS names
