MERGE (schema:PathkbSchema {id: 'pathkb'})
SET schema.version = $version
SET schema.owns_entities = $owns_entities OR coalesce(schema.owns_entities, false)
