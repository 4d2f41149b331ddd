"""Files into the graph: one reader a format, and one ingest step."""
