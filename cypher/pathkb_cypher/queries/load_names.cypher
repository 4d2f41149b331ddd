// In a user's own graph, a name that is there already is not ours to replace.
UNWIND range(0, size($id) - 1) AS i
{{ graph.find("n", "$id[i]") }}
WITH n, {{ graph.name_property("n") }} AS property, $name[i] AS name
WHERE n[property] IS NULL{% if not schema.mapped %} OR n[property] <> name{% endif %}
SET n[property] = name
