// Every fact and mention once, in a row for each head.
MATCH (head:{{ graph.entity }})
CALL (head) {
  MATCH (head)-[edge]->(there)
  WHERE {{ graph.is_fact("edge") }} OR {{ graph.is_mention("edge") }}
  WITH {{ graph.id("there") }} AS tail, edge, edge:{{ graph.mention }} AS text
  WHERE tail IS NOT NULL
  WITH DISTINCT tail, text,
       CASE WHEN text THEN {{ graph.short_phrase("edge") }} ELSE type(edge) END AS relation
  RETURN collect(relation) AS relations, collect(tail) AS tails, collect(text) AS text
}
WITH {{ graph.id("head") }} AS id, relations, tails, text
WHERE id IS NOT NULL AND tails <> []
RETURN id, relations, tails, text
