UNWIND $id AS id
MERGE {{ graph.node("", "id") }}
