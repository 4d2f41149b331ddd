OPTIONAL MATCH (schema:PathkbSchema)
RETURN max(schema.version) AS version
