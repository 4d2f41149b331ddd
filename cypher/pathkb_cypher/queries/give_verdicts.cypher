// The verdict takes the place of the proposal, and holds it in case it is revoked.
UNWIND $rows AS row
{{ graph.find("head", "row.head") }}
{{ graph.find("tail", "row.tail") }}
MERGE (verdict:PathkbVerdict {head: row.head, tail: row.tail, relation: row.relation})
WITH head, tail, row, verdict, coalesce(verdict.verdict = $verdict, false) AS repeated
SET verdict.at = CASE WHEN repeated THEN verdict.at ELSE datetime() END,
    verdict.why = coalesce(row.why, CASE WHEN repeated THEN verdict.why END),
    verdict.verdict = $verdict
WITH head, tail, row, verdict
CALL (head, tail, row, verdict) {
  MATCH {{ graph.proposal("old", "row.relation") }}
  SET verdict += old {.*, head: row.head, tail: row.tail, verdict: $verdict, at: verdict.at, why: verdict.why}
  DELETE old
}
CALL (head, tail, row) {
  WITH * WHERE $verdict = 'rejected'
  {{ graph.unaccept("row.relation") }}
}
WITH head, tail, row, verdict
WHERE $verdict = 'accepted'
  AND NOT EXISTS { MATCH (head)-[fact]->(tail) WHERE type(fact) = row.relation }
CREATE (head)-[fact:$(row.relation) {
  pathkb_accepted: verdict.at, pathkb_run: verdict.run, pathkb_confidence: verdict.confidence
}]->(tail)
RETURN count(CASE WHEN type(fact) <> row.relation THEN 1 END) AS mistyped
