MATCH (run:PathkbRun {id: $run})
CALL () {
  UNWIND $rows AS row
  {{ graph.find("head", "row.head") }}
  {{ graph.find("tail", "row.tail") }}
  MATCH {{ graph.proposal("old", "row.relation") }} AND old.run <> $run
  WITH DISTINCT old, row
  {{ graph.retire("old", "row.head", "row.tail") }}
  RETURN count(*) AS retired
}
SET run.retired = run.retired + retired
