// As a parameter, a relation keeps every character of its name.
UNWIND range(0, size($head) - 1) AS i
{{ graph.find("head", "$head[i]") }}
{{ graph.find("tail", "$tail[i]") }}
WITH head, tail, i
WHERE NOT EXISTS { MATCH (head)-[old]->(tail) WHERE type(old) = $relation[i] }
CREATE (head)-[fact:$($relation[i])]->(tail)
RETURN count(CASE WHEN type(fact) <> $relation[i] THEN 1 END) AS mistyped
