"""The Neo4j Community server that pathkb runs for a workspace."""
