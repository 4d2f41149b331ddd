// Earlier runs' proposals for these relations that this run did not renew.
MATCH ()-[old:{{ graph.inferred }}]->()
WHERE {{ graph.is_inferred("old") }} AND old.relation IN $relations AND old.run <> $run
WITH old LIMIT $limit
DELETE old
