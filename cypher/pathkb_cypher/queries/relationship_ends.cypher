// The user's relationship types, with the labels at their ends.
MATCH (head)-[edge]->(tail)
WHERE NOT coalesce(edge.run STARTS WITH '{{ run_prefix }}', false)
  AND NOT (edge.phrase IS NOT NULL AND edge.sources IS NOT NULL)
RETURN DISTINCT type(edge) AS type, labels(head) AS heads, labels(tail) AS tails
