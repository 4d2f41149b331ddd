// As a parameter, a relation keeps every character of its name.
UNWIND range(0, size($head) - 1) AS i
{{ graph.find("head", "$head[i]") }}
{{ graph.find("tail", "$tail[i]") }}
WITH head, tail, i,
     COLLECT { MATCH (head)-[old]->(tail) WHERE type(old) = $relation[i] RETURN old } AS present
// An accepted fact that is loaded is the user's from then on, whatever becomes of the verdict.
FOREACH (old IN [old IN present WHERE old.pathkb_accepted IS NOT NULL] | SET old.pathkb_loaded = true)
WITH head, tail, i
WHERE present = []
CREATE (head)-[fact:$($relation[i])]->(tail)
RETURN count(CASE WHEN type(fact) <> $relation[i] THEN 1 END) AS mistyped
