"""Bounded random walks: one algorithm, whose steps are taken in Neo4j or in a snapshot."""
