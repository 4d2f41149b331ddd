SHOW RANGE INDEXES YIELD entityType, labelsOrTypes, properties, owningConstraint
WHERE entityType = 'NODE' AND size(properties) = 1
RETURN labelsOrTypes[0] AS label, properties[0] AS key, owningConstraint IS NOT NULL AS unique
