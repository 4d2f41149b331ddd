// All entities, facts and mentions, in a row for each block of nodes: a row for each node would be
// many times slower. Nodes go by Neo4j's own numbers, which hold within this one transaction.
MATCH (n:{{ graph.entity }})
WITH DISTINCT id(n) / $block * $block AS first
CALL (first) {
  UNWIND range(first, first + $block - 1) AS number
  MATCH (n) WHERE id(n) = number
  WITH n, {{ graph.id("n") }} AS id
  WHERE id IS NOT NULL
  RETURN collect(n) AS nodes, collect(id(n)) AS numbers, collect(id) AS ids
}
CALL (nodes) {
  UNWIND nodes AS head
  MATCH (head)-[edge]->(tail)
  WHERE {{ graph.is_fact("edge") }} OR {{ graph.is_mention("edge") }}
  WITH head, tail, edge, edge:{{ graph.mention }} AS text
  WITH text, CASE WHEN text THEN {{ graph.short_phrase("edge") }} ELSE type(edge) END AS name,
       collect(id(head)) AS heads, collect(id(tail)) AS tails
  RETURN collect([text, name, heads, tails]) AS edges
}
RETURN numbers, ids, edges
