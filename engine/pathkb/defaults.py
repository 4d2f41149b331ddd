"""Defaults that the command line and the Python API share."""

MIN_CONFIDENCE = 0.5
MISSING = 0.1  # facts that the graph lacks, for each one that it has
TOP = 10
