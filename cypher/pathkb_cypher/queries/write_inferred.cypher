// A proposal replaces our earlier one for the same fact. One that has meanwhile become a fact or
// been rejected is left out. MERGE is not used: it would take over another application's edge.
MATCH (run:PathkbRun {id: $run})
WHERE coalesce(run.batches, 0) < $batch  // else the driver is repeating what was committed
CALL () {
  UNWIND range(0, size($head) - 1) AS i
  WITH i, $relation[i] AS relation
  WHERE NOT EXISTS {
    (:PathkbVerdict {head: $head[i], tail: $tail[i], relation: relation, verdict: 'rejected'})
  }
  {{ graph.find("head", "$head[i]") }}
  {{ graph.find("tail", "$tail[i]") }}
  WITH i, relation, head, tail, COLLECT { MATCH (head)-[edge]->(tail) RETURN edge } AS edges
  WHERE none(fact IN edges WHERE type(fact) = relation)
  FOREACH (old IN [e IN edges WHERE {{ graph.is_inferred("e") }} AND e.relation = relation] |
    {{ graph.retire("old", "$head[i]", "$tail[i]") }}
  )
  CREATE (head)-[:{{ graph.inferred }} {
    relation: relation, confidence: $confidence[i], run: $run,
    evidence: $evidence[i], via: $via[i], steps: $steps[i]
  }]->(tail)
  RETURN count(*) AS written
}
SET run.batches = $batch, run.written = run.written + written
