"""Why a candidate scores above the others of its query: its paths, or something else.

A cause is worth what the score loses, ranker and all, when the candidate is made average in it.
"""

from collections.abc import Sequence

import numpy as np

from pathkb.models.default.pool import Pool
from pathkb.models.default.ranker import Ranker
from pathkb.typing import Floats, Ints

# How the names of each part's features begin.
PATH_MODEL = ("paths", "joined", "prior", "degree target")
VECTORS, RULES = ("vectors",), ("rule",)


def weigh_causes(
    ranker: Ranker, pool: Pool, names: Sequence[str], features: Floats, candidates: Ints
) -> Floats:
    """[candidates, CAUSES]: shares that add up to 1, or all 0 if nothing lifts it."""
    query, present = pool.pairs.query[candidates], pool.top >= 0
    rivals = present / present.sum(axis=1, keepdims=True).clip(1)
    slot = pool.top[query] == candidates[:, None]
    own = features[query, slot.argmax(axis=1)]
    average = np.einsum("qc,qcf->qf", rivals.astype("f"), features)[query]

    def lead(score: Floats) -> Floats:
        return np.asarray(score[candidates] - (score[pool.top] * rivals).sum(axis=1)[query])

    def corrected(group: tuple[str, ...]) -> Floats:
        without = np.where([name.startswith(group) for name in names], average, own)
        return np.asarray(
            (ranker.corrections(own) - ranker.corrections(without)) * slot.any(axis=1)
        )

    # The ranker sees the paths and the prior mostly as one sum, so they share what it makes of it.
    parts = np.stack([lead(pool.tally.total), lead(pool.prior)]).clip(0)
    paths, popularity = _shares(parts) * (lead(pool.by_paths) + corrected(PATH_MODEL))
    vectors = lead(pool.by_vectors) + corrected(VECTORS)
    return _shares(np.stack([paths, vectors, popularity, corrected(RULES)]).clip(0)).T


def _shares(parts: Floats) -> Floats:
    return np.asarray(parts / parts.sum(axis=0).clip(1e-9))
