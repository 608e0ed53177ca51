"""The graph store: one set of Cypher statements, on Ladybug or Neo4j."""
