// Our proposals, the most confident first. The variant names the filters, so each has its index.
{% if "entity" in variant -%}
{{ graph.find("entity", "$entity") }}
MATCH (entity)-[edge:{{ graph.inferred }}]-()
WITH DISTINCT edge
{% else -%}
MATCH ()-[edge:{{ graph.inferred }}]->()
{% endif -%}
WHERE edge.confidence >= $least
  {{ "AND edge.relation IN $relations" if "relations" in variant }}
  {{ "AND edge.run = $run" if "run" in variant }}
WITH edge, startNode(edge) AS a, endNode(edge) AS b
ORDER BY edge.confidence DESC
WITH edge, a, b, {{ graph.id("a") }} AS head, {{ graph.id("b") }} AS tail
WHERE {{ graph.is_inferred("edge") }} AND head IS NOT NULL AND tail IS NOT NULL
RETURN head, edge.relation AS relation, tail, edge.confidence AS confidence,
       edge.evidence AS evidence,
       coalesce({{ graph.name("a") }}, head) AS head_name,
       coalesce({{ graph.name("b") }}, tail) AS tail_name,
       coalesce(edge.via, []) AS via, coalesce(edge.steps, []) AS steps, edge.run AS run
{{ "LIMIT $top" if "top" in variant }}
