// Read from Neo4j's counters, so it is instant on any graph.
CALL () { MATCH (n:{{ graph.entity }}) RETURN count(n) AS entities }
CALL () { MATCH (:{{ graph.entity }})-[r]->() RETURN count(r) AS edges }
CALL () { MATCH (:{{ graph.entity }})-[r:{{ graph.inferred }}]->() RETURN count(r) AS inferred }
RETURN entities, edges - inferred AS edges
