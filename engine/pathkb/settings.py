"""The methods, and what a user may set for training them. docs/methods.md explains each."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypedDict

from pathkb_cypher.errors import PathkbError

DEFAULT = "default"
PAPER = (
    *("pra", "cluster-pra", "add", "rnn-random", "rnn", "pra-b", "cluster-pra-b"),
    *("rnn+pra", "rnn+pra-b", "zero-shot", "random"),
)
PATH_FILES = "rnn"  # the method for the authors' files, if none is named
SHORT, LONGEST = 3, 6  # steps in a path


class Settings(TypedDict, total=False):
    """None, like leaving one out, takes the method's own value."""

    effort: Literal["fast", "standard", "thorough"] | None
    max_path_types: int | None
    path_length: int | None
    walks: int | None
    fan_out: int | None
    frontier: int | None
    false_pairs: int | None
    dimension: int | None
    epochs: int | None
    batch_size: int | None
    rate: float | None
    l2: float | None


class Effort(NamedTuple):
    """Budgets for a whole job, which its relations share."""

    sample: int  # facts that path types are sought for
    path_types: int
    most_types: int  # for one relation in one direction; three times as many if paths are long
    walks: int
    frontier: int
    queries: int  # that train the path model
    vector_facts: int  # that the entity vectors see, over all epochs
    held_out: int  # queries that fit the ranker; as many again fit the confidences


EFFORTS = {
    "fast": Effort(15_000, 80_000, 200, 256, 32, 45_000, 450_000, 6_000),
    "standard": Effort(50_000, 250_000, 600, 1_024, 32, 250_000, 3_300_000, 30_000),
    "thorough": Effort(100_000, 500_000, 2_000, 2_048, 64, 600_000, 10_000_000, 60_000),
}
_PAPER_SETTINGS = {
    "max_path_types": None,
    "path_length": 4,
    "walks": 128,
    "fan_out": 1_000,
    "frontier": 32,
    "false_pairs": 12,
    "dimension": 50,
    "epochs": 10,
    "batch_size": 128,
    "rate": 0.03,
    "l2": 0.0001,
}
_MOST = {"path_length": LONGEST, "walks": 100_000, "dimension": 1_000, "false_pairs": 1_000}


def resolve(given: Mapping[str, Any], method: str, mean_degree: float) -> dict[str, Any]:
    """All of a method's settings, as a model records them."""
    own: Mapping[str, Any] = _PAPER_SETTINGS
    if method == DEFAULT:
        # In a sparse graph, paths must be long, and the bounds bind only at a few hubs.
        effort, sparse = EFFORTS[given.get("effort", "standard")], mean_degree <= 10
        own = {
            "effort": "standard",
            "max_path_types": None,
            "path_length": LONGEST if sparse else SHORT,
            "walks": effort.walks * (4 if sparse else 1),
            "fan_out": 10_000,
            "frontier": effort.frontier * (4 if sparse else 1),
        }
    return {name: given.get(name, value) for name, value in own.items()}


def checked(settings: Settings, methods: Sequence[str]) -> dict[str, Any]:
    """Those that were given. Each must suit one of the methods."""
    for method in methods:
        if method not in (DEFAULT, *PAPER):
            choices = ", ".join((DEFAULT, *PAPER))
            raise PathkbError(f"There is no method '{method}'. Choose from {choices}.")
    given = {name: value for name, value in settings.items() if value is not None}
    for name, value in given.items():
        option = "--" + name.replace("_", "-")
        if not any(name in resolve({}, method, 0) for method in methods):
            raise PathkbError(f"{option} is no setting of the method {' or '.join(methods)}.")
        if fault := _fault(name, value):
            raise PathkbError(f"{option} must be {fault}.")
    return given


def _fault(name: str, value: Any) -> str | None:
    if name == "effort":
        return None if value in EFFORTS else "fast, standard or thorough"
    if name in ("rate", "l2"):
        return None if 0 <= value < math.inf else "a number from 0 up"
    most = _MOST.get(name, 10**9)
    fits = isinstance(value, int) and 1 <= value <= most
    return None if fits else f"a whole number from 1 to {most:,}"
