CREATE INDEX IF NOT EXISTS FOR (n:{{ graph.entity }}) ON (n.{{ schema.labels[0].key | quote }})
