CALL () { MATCH (n:{{ graph.entity }}) RETURN count(n) AS entities }
CALL () {
  MATCH (:{{ graph.entity }})-[edge]->(:{{ graph.entity }})
  RETURN count(DISTINCT CASE WHEN {{ graph.is_fact("edge") }} THEN type(edge) END) AS relations,
         count(CASE WHEN {{ graph.is_fact("edge") }} THEN 1 END) AS facts,
         count(CASE WHEN {{ graph.is_mention("edge") }} THEN 1 END) AS mentions,
         count(CASE WHEN {{ graph.is_inferred("edge") }} THEN 1 END) AS inferred
}
RETURN entities, relations, facts, mentions, inferred
