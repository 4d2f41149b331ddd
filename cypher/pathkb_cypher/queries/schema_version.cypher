OPTIONAL MATCH (schema:PathkbSchema)
RETURN max(schema.version) AS version, max(schema.owns_entities) AS owns_entities
