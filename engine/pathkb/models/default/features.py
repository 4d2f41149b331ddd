"""What the ranker knows of each of a query's best candidates."""

import numpy as np

from pathkb.arrays import column
from pathkb.models.default.neighbours import Rules, neighbour_rules
from pathkb.models.default.pool import Pool, Pooler
from pathkb.typing import Array, Floats, Ints
from pathkb.walk.walker import Walker

FEATURES = 34  # they and their order are part of a model's format


def features(pooler: Pooler, walker: Walker, step: int, pool: Pool) -> tuple[list[str], Floats]:
    """Their names, and [queries, TOP, FEATURES]."""
    named = _named(pooler, walker, step, pool)
    values = [np.broadcast_to(x, pool.top.shape) for x in named.values()]
    return list(named), np.stack(values, 2, dtype="f")


def rules_for(pooler: Pooler, walker: Walker, step: int, pool: Pool, candidates: Ints) -> Rules:
    ends = (pool.paths.target[pool.pairs.query[candidates]], pool.pairs.target[candidates])
    fan_out, seed = pooler.manifest.bounds.fan_out, pooler.manifest.seed
    return neighbour_rules(walker, pool.entities, step, ends, fan_out, seed)


def _named(pooler: Pooler, walker: Walker, step: int, pool: Pool) -> dict[str, Array]:
    top, tally = pool.top, pool.tally
    source, target = pool.paths.target[: len(top), None], pool.pairs.target[top]
    shape = pooler.shape[pooler.network.trie.tree(step)]
    return {
        **_scores("paths", pool, pool.by_paths),
        **_scores("vectors", pool, pool.by_vectors),
        "rank": np.log1p(np.arange(top.shape[1])),
        "prior": pool.prior[top],
        "paths short": tally.short[top],
        "paths largest": tally.largest[top],
        "paths types": np.log1p(tally.types[top]),
        "joined": tally.joined[top],
        "itself": source == target,
        "vectors source": pooler.vectors.rows(pool.entities.hashes(source[:, 0]))[:, None] >= 0,
        "vectors target": pool.vector[top] >= 0,
        **_degrees("source", pool, source, step),
        **_degrees("target", pool, target, step),
        **{f"relation {number}": value for number, value in enumerate(shape)},
        **_rules(pooler, walker, step, pool),
    }


def _scores(name: str, pool: Pool, score: Floats) -> dict[str, Array]:
    best = score[pool.top]
    ahead = (best[:, None] > best[..., None]) & (pool.top >= 0)[:, None]
    return _with_gap(name, pool, best) | {
        f"{name} softmax": best - pool.log_sum(score)[:, None],
        f"{name} rank": np.log1p(ahead.sum(axis=2)),
    }


def _degrees(name: str, pool: Pool, codes: Array, step: int) -> dict[str, Array]:
    distinct, place = np.unique(codes, return_inverse=True)
    degrees = pool.entities.degrees(distinct)
    counts = np.log1p([degrees.sum(axis=1), column(degrees, step), column(degrees, step ^ 1)])
    return {f"degree {name} {number}": count[place] for number, count in enumerate(counts)}


def _rules(pooler: Pooler, walker: Walker, step: int, pool: Pool) -> dict[str, Array]:
    present = pool.top >= 0
    best, squares = np.zeros((2, *present.shape, 2))
    best[present], squares[present], *_ = rules_for(pooler, walker, step, pool, pool.top[present])
    found: dict[str, Array] = {}
    for side, name in enumerate(("source", "target")):
        found |= _with_gap(f"rule {name}", pool, best[..., side])
        found |= _with_gap(f"rule {name} sum", pool, np.log(squares[..., side] + 1e-3))
    return found


def _with_gap(name: str, pool: Pool, value: Floats) -> dict[str, Array]:
    best = np.where(pool.top >= 0, value, -np.inf).max(axis=1, keepdims=True)
    return {name: value, f"{name} gap": np.nan_to_num(best, neginf=0) - value}
