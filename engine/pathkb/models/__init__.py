"""Models: how paths become scores, and scores confidences. Nothing here knows of Neo4j."""
