"""The figures of several methods side by side, and whether they differ."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from pathkb.dataset.manifest import Manifest
from pathkb.typing import Floats

EXACT = 16  # up to this many relations, every permutation is tried; beyond, as many at random

Figures = dict[str, Any]


def compare(manifests: Mapping[str, Manifest], results: Sequence[dict[str, Figures]]) -> Figures:
    """The first method's figures, those of each, and a test of each two.

    Each of the results has one kind of figures, for all the methods.
    """
    methods = {
        method: _merged([result[method] for result in results], manifest)
        for method, manifest in manifests.items()
    }
    first = next(iter(methods))
    measure = "map" if "map" in methods[first] else "mrr"
    by_relation = {
        method: np.array([row[measure] for row in figures["per_relation"].values()])
        for method, figures in methods.items()
    }
    tests = [
        {"methods": [a, b], "measure": measure, "p": p_value(by_relation[a], by_relation[b])}
        for a, b in combinations(methods, 2)
    ]
    return {"method": first, **methods[first], "methods": methods, "tests": tests}


def _merged(kinds: Sequence[Figures], manifest: Manifest) -> Figures:
    per_relation = {
        relation: {k: v for kind in kinds for k, v in kind["per_relation"][relation].items()}
        for relation in kinds[0]["per_relation"]
    }
    return {name: value for kind in kinds for name, value in kind.items()} | {
        "per_relation": per_relation,
        "settings": manifest.settings | {"seed": manifest.seed},
        "labelled_pairs": manifest.pairs is not None,
    }


def p_value(first: Floats, second: Floats) -> float:
    """A paired permutation test over relations, two-sided."""
    differences = first - second
    if len(differences) <= EXACT:
        swaps = np.arange(2 ** len(differences))[:, None] >> np.arange(len(differences)) & 1
    else:
        swaps = np.random.default_rng(0).integers(2, size=(2**EXACT, len(differences)), dtype="b")
        swaps[0] = 0
    sums = np.abs((1 - 2 * swaps) @ differences)
    return float(np.mean(sums >= sums[0] - 1e-12))
