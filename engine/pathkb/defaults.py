"""Defaults that the command line and the Python API share."""

MIN_CONFIDENCE = 0.5
MISSING = 0.1  # facts that the graph lacks, for each one that it has
TOP = 10
REPORT = "pathkb-report.html"


def threshold(min_confidence: float | None, top: int | None) -> float:
    """With `top`, there is none unless one is given."""
    return min_confidence if min_confidence is not None else 0 if top else MIN_CONFIDENCE
