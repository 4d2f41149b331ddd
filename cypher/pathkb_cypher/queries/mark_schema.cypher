MERGE (schema:PathkbSchema {id: 'pathkb'})
ON CREATE SET schema.version = $version
SET schema.owns_entities = $owns_entities OR coalesce(schema.owns_entities, false)
