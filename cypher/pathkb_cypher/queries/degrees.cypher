// How many neighbours each of these entities has by each step.
UNWIND $ids AS id
MATCH {{ graph.node("here", "id") }}
CALL (here) {
  {{ graph.steps("here") }}
  WITH step, count(DISTINCT there) AS degree
  ORDER BY step
  RETURN collect(step) AS steps, collect(degree) AS degrees
}
RETURN id, steps, degrees
