// Those of these entities that have more than $least relationships, proposals aside. Neo4j keeps
// these counts, so a hub takes no longer than any node.
UNWIND $ids AS id
{{ graph.find("n", "id") }}
WITH id, n, COUNT { (n)--() } AS edges
WHERE edges > $least
RETURN id, edges - COUNT { (n)-[:{{ graph.inferred }}]-() } AS edges
