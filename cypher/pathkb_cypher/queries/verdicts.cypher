MATCH (v:PathkbVerdict)
RETURN v.head AS head, v.relation AS relation, v.tail AS tail, v.verdict AS verdict,
       toString(v.at) AS at, v.why AS why, v.confidence AS confidence, v.run AS run
ORDER BY v.at DESC, head, relation, tail
