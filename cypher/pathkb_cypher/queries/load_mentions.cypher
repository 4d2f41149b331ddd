// `sources` has a digest of each file that was counted, so that none is counted twice.
UNWIND range(0, size($head) - 1) AS i
{{ graph.find("head", "$head[i]") }}
{{ graph.find("tail", "$tail[i]") }}
MERGE (head)-[mention:{{ graph.mention }} {phrase: $phrase[i]}]->(tail)
WITH mention, i
WHERE NOT $source[i] IN coalesce(mention.sources, [])
SET mention.count = coalesce(mention.count, 0) + $count[i],
    mention.sources = coalesce(mention.sources, []) + $source[i]
