SHOW INDEXES YIELD type, name
WHERE type <> 'LOOKUP' AND NOT name STARTS WITH 'pathkb_'
RETURN count(*) AS others
