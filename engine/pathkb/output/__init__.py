"""Inferred edges on their way out: to files, to a page, to networkx."""
