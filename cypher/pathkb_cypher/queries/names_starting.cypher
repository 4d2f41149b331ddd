// A few names for each of these beginnings: "did you mean" in a graph too large to scan.
UNWIND $starts AS start
CALL (start) {
  MATCH (n:{{ graph.entity }})
  WHERE n.name STARTS WITH start
  RETURN n.name AS name LIMIT 10
}
RETURN collect(DISTINCT name) AS names
