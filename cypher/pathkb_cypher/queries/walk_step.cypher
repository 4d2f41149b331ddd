// One step of a bounded random walk, for a batch of walkers. A path of n edges takes n of these.
//
// $batch.nodes groups the walkers by the entity that they stand on, so that its edges are read once:
//   walkers  a list of [row, path type, probability, random number]
//   hidden   for a neighbour's id, the steps to it that the view hides
// $batch.follows[path type] has the steps that may come next as its keys, or is null to allow any.
// Both lists come in one map, or Neo4j would plan the query again for each size of them.
UNWIND $batch.nodes AS at
{{ graph.find("here", "at.id") }}
CALL (here, at) {
  {{ graph.steps("here") }}
  WITH step, collect(DISTINCT there) AS neighbours
  WITH step, neighbours, toString(step) AS key
  WITH step, neighbours,
       [w IN at.walkers WHERE $batch.follows[w[1]] IS NULL OR $batch.follows[w[1]][key]] AS walkers
  WHERE walkers <> []

  // Neo4j promises no order of edges, and a seed must give the same walk.
  WITH step, walkers, COLLECT {
    UNWIND [there IN neighbours | {{ graph.id("there") }}] AS id
    WITH id WHERE id IS NOT NULL AND NOT step IN coalesce(at.hidden[id], [])
    RETURN id ORDER BY id
  } AS exits
  WITH step, walkers, exits, size(exits) AS degree
  WHERE 0 < degree <= $fan_out

  // A walker stands for probability × $walks walks. With a walk for every exit it takes them
  // all. Otherwise it takes as many as it has walks, at even strides from a random offset.
  RETURN step, degree, [w IN walkers | w[0]] AS rows,
         [w IN walkers | head([n IN [toInteger(ceil(w[2] * $walks))] |
           CASE WHEN n >= degree THEN exits
                ELSE [i IN range(0, n - 1) | exits[(i * degree + w[3] % degree) / n]] END
         ])] AS targets
}
RETURN collect(step) AS steps, collect(degree) AS degrees,
       collect(rows) AS rows, collect(targets) AS targets
