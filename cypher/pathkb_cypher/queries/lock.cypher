// Never committed: the write only takes the node's lock.
MATCH (schema:PathkbSchema)
SET schema.locked = true
