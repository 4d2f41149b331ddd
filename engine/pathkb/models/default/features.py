"""What the ranker knows of each of a query's best candidates."""

import numpy as np

from pathkb.models.default.neighbours import neighbour_rules
from pathkb.models.default.pool import Pool, Pooler
from pathkb.typing import Floats
from pathkb.walk.walker import Walker

FEATURES = 38


def features(pooler: Pooler, walker: Walker, step: int, pool: Pool) -> Floats:
    """[queries, TOP, FEATURES]"""
    named = named_features(pooler, walker, step, pool)
    return np.stack([np.broadcast_to(x, pool.top.shape) for x in named.values()], 2, dtype="f")


def named_features(pooler: Pooler, walker: Walker, step: int, pool: Pool) -> dict[str, Floats]:
    top, shape = pool.top, pooler.shape[pooler.network.trie.tree(step)]
    present, queries = top >= 0, len(top)
    source, target = pool.paths.target[:queries, None], pool.pairs.target[top]
    found: dict[str, Floats] = {}

    def with_gap(name: str, value: Floats) -> None:
        best = np.where(present, value, -np.inf).max(axis=1, keepdims=True)
        found[name], found[f"{name} gap"] = value, np.nan_to_num(best, neginf=0) - value

    for name, score in (("paths", pool.by_paths), ("vectors", pool.by_vectors)):
        with_gap(name, score[top])
        found[f"{name} softmax"] = score[top] - pool.log_sum(score)[:, None]
        ahead = (score[top][:, None] > score[top][..., None]) & present[:, None]
        found[f"{name} rank"] = np.log1p(ahead.sum(axis=2))
    found["rank"] = np.log1p(np.arange(top.shape[1]))
    found["prior"] = pool.prior[top]
    found["paths short"], found["paths largest"] = pool.tally.short[top], pool.tally.largest[top]
    found["paths types"] = np.log1p(pool.tally.types[top])
    found["joined"], found["itself"] = pool.tally.joined[top], (source == target).astype(float)

    vectors = pooler.vectors
    own = vectors.rows(pool.entities.hashes[source[:, 0]])
    found["vectors source"], found["vectors target"] = own[:, None] >= 0, pool.vector[top] >= 0
    back = vectors.relation[step ^ 1].view(np.complex64).conj() * vectors.entity[own].view(
        np.complex64
    )
    with_gap(
        "vectors back",
        np.einsum("qd,qtd->qt", back.view(np.float32), vectors.entity[pool.vector[top]]),
    )
    with_gap(
        "vectors alike",
        np.einsum("qd,qtd->qt", vectors.entity[own], vectors.entity[pool.vector[top]]),
    )

    for name, codes in (("source", source), ("target", target)):
        distinct, place = np.unique(codes, return_inverse=True)
        degrees = pool.entities.degrees[distinct]
        under = degrees[:, [step, step ^ 1]].toarray().T
        for which, degree in zip(("all", "out", "in"), (degrees.sum(axis=1), *under), strict=True):
            found[f"degree {name} {which}"] = np.log1p(degree)[place]
    found |= {f"relation {i}": value for i, value in enumerate(shape)}

    ends = (np.broadcast_to(source, top.shape)[present], target[present])
    rules = np.zeros((*top.shape, 2, 2))
    bounds, seed = pooler.manifest.bounds, pooler.manifest.seed
    rules[present] = neighbour_rules(walker, pool.entities, step, ends, bounds.fan_out, seed)
    for side, name in enumerate(("source", "target")):
        with_gap(f"rule {name}", rules[..., side, 0])
        with_gap(f"rule {name} sum", np.log(rules[..., side, 1] + 1e-3))
    return found
