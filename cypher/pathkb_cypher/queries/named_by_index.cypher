// As named.cypher, without a scan. Each of $names lists the cases of each of its letters. A
// spelling grows a letter at a time, as long as some name begins with it.
UNWIND $names AS letters
UNWIND reduce(spellings = [''], cases IN letters |
  [start IN reduce(longer = [], known IN spellings | longer + [letter IN cases | known + letter])
   WHERE EXISTS { MATCH (n:{{ graph.entity }}) WHERE n.name STARTS WITH start }]
) AS name
MATCH (n:{{ graph.entity }} {name: name})
WITH {{ graph.id("n") }} AS id, name
WHERE id IS NOT NULL
RETURN DISTINCT id, name
ORDER BY id
