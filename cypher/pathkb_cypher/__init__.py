"""All of pathkb that talks to Neo4j, and the errors and messages that every layer shares."""
