// How many neighbours each of these entities has by each step.
UNWIND $ids AS id
{{ graph.find("here", "id") }}
CALL (here) {
  {{ graph.steps("here") }} AND {{ graph.id("there") }} IS NOT NULL
  WITH step, count(DISTINCT there) AS degree
  ORDER BY step
  RETURN collect(step) AS steps, collect(degree) AS degrees
}
RETURN collect(id) AS ids, collect(steps) AS steps, collect(degrees) AS degrees
