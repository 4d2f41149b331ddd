// What the graph says of each triple. `loaded` is true of a fact that accepting did not add.
UNWIND range(0, size($rows) - 1) AS i
WITH i, $rows[i] AS row
{{ graph.find("head", "row.head") }}
{{ graph.find("tail", "row.tail") }}
OPTIONAL MATCH (verdict:PathkbVerdict {head: row.head, tail: row.tail, relation: row.relation})
RETURN verdict.verdict AS verdict, verdict.why AS why,
       EXISTS {
         MATCH (head)-[fact]->(tail)
         WHERE type(fact) = row.relation AND (fact.pathkb_accepted IS NULL OR fact.pathkb_loaded)
       } AS loaded,
       head(COLLECT { MATCH {{ graph.proposal("edge", "row.relation") }} RETURN edge.run }) AS run
ORDER BY i
