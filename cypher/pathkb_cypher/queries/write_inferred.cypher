// A proposal replaces our earlier one for the same fact. One that has meanwhile become a fact is
// left out. MERGE is not used, because it would take over another application's edge.
UNWIND $rows AS row
{{ graph.find("head", "row.head") }}
{{ graph.find("tail", "row.tail") }}
CALL (head, tail, row) {
  MATCH (head)-[old:{{ graph.inferred }} {relation: row.relation}]->(tail)
  WHERE {{ graph.is_inferred("old") }}
  DELETE old
}
WITH head, tail, row
WHERE NOT EXISTS { MATCH (head)-[fact]->(tail) WHERE type(fact) = row.relation }
CREATE (head)-[:{{ graph.inferred }} {
  relation: row.relation, confidence: row.confidence, evidence: row.evidence, run: $run
}]->(tail)
