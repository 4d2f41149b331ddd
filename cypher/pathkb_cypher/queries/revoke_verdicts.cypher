UNWIND $rows AS row
MATCH (verdict:PathkbVerdict {head: row.head, tail: row.tail, relation: row.relation})
CALL (row) {
  {{ graph.find("head", "row.head") }}
  {{ graph.find("tail", "row.tail") }}
  {{ graph.unaccept("row.relation") }}
}
CALL (verdict) {
  MATCH (run:PathkbRun {id: verdict.run})
  WHERE run.state IN ['finished', 'unfinished']
  {{ graph.restore("verdict") }}
}
DELETE verdict
