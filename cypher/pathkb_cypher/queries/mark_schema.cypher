MERGE (schema:PathkbSchema {id: 'pathkb'})
ON CREATE SET schema.version = $version
