"""Whether two methods differ: a paired permutation test over relations."""

import numpy as np

from pathkb.typing import Floats

EXACT = 16  # up to this many relations, every permutation is tried; beyond, as many at random


def p_value(first: Floats, second: Floats) -> float:
    """Two-sided: the chance of so large a mean difference, if each relation's pair could swap."""
    differences = first - second
    if len(differences) <= EXACT:
        swaps = np.arange(2 ** len(differences))[:, None] >> np.arange(len(differences)) & 1
    else:
        swaps = np.random.default_rng(0).integers(2, size=(2**EXACT, len(differences)), dtype="b")
        swaps[0] = 0
    sums = np.abs((1 - 2 * swaps) @ differences)
    return float(np.mean(sums >= sums[0] - 1e-12))
