SHOW INDEXES YIELD type, name
WHERE type <> 'LOOKUP' AND NOT name IN ['pathkb_entity', 'pathkb_schema']
RETURN count(*) AS others
