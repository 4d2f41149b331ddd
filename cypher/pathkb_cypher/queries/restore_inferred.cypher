// What a run retired comes back. Where a verdict has been given since, the verdict holds it.
MATCH (kept:PathkbRetired {by: $run})
WITH kept LIMIT $limit
OPTIONAL MATCH (verdict:PathkbVerdict {head: kept.head, tail: kept.tail, relation: kept.relation})
SET verdict += kept {.*, by: null}
WITH kept, verdict
CALL (kept, verdict) {
  WITH kept WHERE verdict IS NULL
  {{ graph.restore("kept") }}
}
DELETE kept
