UNWIND range(0, size($head) - 1) AS i
{{ graph.find("head", "$head[i]") }}
{{ graph.find("tail", "$tail[i]") }}
MATCH (head)-[fact]->(tail)
WHERE type(fact) = $relation[i]
DELETE fact
