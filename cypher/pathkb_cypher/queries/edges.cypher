// Every fact and mention once, in a row for each head.
MATCH (head:{{ graph.entity }})
CALL (head) {
  MATCH (head)-[edge]->(tail:{{ graph.entity }})
  WHERE {{ graph.is_fact("edge") }} OR {{ graph.is_mention("edge") }}
  WITH tail, edge, edge:{{ graph.mention }} AS text
  WITH DISTINCT tail, text,
       CASE WHEN text THEN {{ graph.short_phrase("edge") }} ELSE type(edge) END AS relation
  WHERE {{ graph.id("head") }} IS :: STRING NOT NULL AND {{ graph.id("tail") }} IS :: STRING NOT NULL
  RETURN collect(relation) AS relations, collect({{ graph.id("tail") }}) AS tails,
         collect(text) AS text
}
WITH * WHERE tails <> []
RETURN {{ graph.id("head") }} AS head, relations, tails, text
