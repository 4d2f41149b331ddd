// Other runs' proposals for these relations.
MATCH (head)-[old:{{ graph.inferred }}]->(tail)
WHERE {{ graph.is_inferred("old") }} AND old.relation IN $relations AND old.run <> $run
RETURN {{ graph.id("head") }} AS head, old.relation AS relation, {{ graph.id("tail") }} AS tail
