// Read from Neo4j's counters, so it is instant on any graph.
CALL () {
  {% for label in schema.labels %}{% set entity = label.label | quote -%}
  CALL () { MATCH (n:{{ entity }}) RETURN count(n) AS entities }
  CALL () { MATCH (:{{ entity }})-[r]->() RETURN count(r) AS edges }
  CALL () { MATCH (:{{ entity }})-[r:{{ graph.inferred }}]->() RETURN count(r) AS inferred }
  RETURN entities, edges - inferred AS edges {{ "UNION ALL" if not loop.last }}
  {% endfor %}
}
RETURN sum(entities) AS entities, sum(edges) AS edges
