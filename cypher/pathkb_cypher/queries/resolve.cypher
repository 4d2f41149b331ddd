// The entities that have each of these as their id, or as their bare key.
UNWIND $keys AS key
RETURN key, COLLECT {
  {% for label in schema.labels -%}
  UNWIND [key, {{ schema.prefix(label) | literal }} + key] AS id
  MATCH (n:{{ label.label | quote }} { {{ label.key | quote }}: {{ graph.key_in("id", label) }} })
  WHERE {{ schema.prefix(label) | literal }} + n.{{ label.key | quote }} = id
  RETURN {{ graph.id("n") }} AS found {{ "UNION" if not loop.last }}
  {% endfor %}
} AS ids
