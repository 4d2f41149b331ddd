MATCH ()-[proposal:{{ graph.inferred }} {run: $run}]->()
WITH proposal LIMIT $limit
DELETE proposal
