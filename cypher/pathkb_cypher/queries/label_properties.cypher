MATCH (n)
UNWIND labels(n) AS label
UNWIND keys(n) AS key
RETURN label, key, count(CASE WHEN n[key] IS :: STRING THEN 1 END) AS texts,
       count(CASE WHEN n[key] IS :: INTEGER THEN 1 END) AS integers
