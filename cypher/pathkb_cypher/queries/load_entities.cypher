UNWIND $id AS id
{% for label in schema.labels -%}
CALL (id) {
  WITH {{ graph.key_in("id", label) }} AS key
  WHERE key IS NOT NULL
  MERGE (:{{ label.label | quote }} { {{ label.key | quote }}: key })
}
{% endfor %}
