RETURN EXISTS { MATCH (n) WHERE NOT n:PathkbSchema OR EXISTS { (n)--() } } AS any
