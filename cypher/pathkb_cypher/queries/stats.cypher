CALL () { MATCH (n:{{ graph.entity }}) RETURN count({{ graph.id("n") }}) AS entities }
CALL () {
  MATCH (head:{{ graph.entity }})-[edge]->(tail:{{ graph.entity }})
  {% if schema.mapped %}WHERE {{ graph.id("head") }} IS NOT NULL AND {{ graph.id("tail") }} IS NOT NULL{% endif %}
  RETURN count(DISTINCT CASE WHEN {{ graph.is_fact("edge") }} THEN type(edge) END) AS relations,
         count(CASE WHEN {{ graph.is_fact("edge") }} THEN 1 END) AS facts,
         count(CASE WHEN {{ graph.is_mention("edge") }} THEN 1 END) AS mentions,
         count(CASE WHEN {{ graph.is_inferred("edge") }} THEN 1 END) AS inferred
}
RETURN entities, relations, facts, mentions, inferred
