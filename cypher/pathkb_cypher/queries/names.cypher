// The names of those of these entities that exist. An entity with no name goes by its id.
UNWIND $ids AS id
{{ graph.find("n", "id") }}
RETURN collect(id) AS ids, collect(coalesce({{ graph.name("n") }}, id)) AS names
