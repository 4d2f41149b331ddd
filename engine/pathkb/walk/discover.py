"""Which path types are worth walking: those that join the two ends of known facts."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from pathkb.arrays import chunks, member, pair_key, rank_within, uniform
from pathkb.graph.edges import fact_hash
from pathkb.parallel import map_shards
from pathkb.typing import Facts, Ints
from pathkb.walk.paths import Bounds, Paths
from pathkb.walk.trie import ANY, Trie
from pathkb.walk.walker import Walker
from pathkb_cypher.progress import track

BATCH = 64
WALKS, FRONTIER = 64, 300
JOINS_A_FACT = 10_000
DAMPING = 0.35  # a power of the probability: many weak paths count for more than one certain one
LENGTH_PENALTY = 0.5  # a factor for each step


def discover(
    walker: Walker, folds: Facts, sample: Facts, bounds: Bounds, types: int, seed: int
) -> Trie:
    """A tree of the best `types` for each relation of `sample`, in each direction.

    Each fact of the sample is explained with its whole fold hidden.
    """

    def shards() -> Iterator[tuple[Walker, Facts]]:
        for fold, facts in sample.groupby("fold"):
            hiding = walker.under(walker.view.hiding(folds[folds["fold"] == fold]))
            for rows in chunks(np.arange(len(facts)), BATCH):
                yield hiding, facts.iloc[rows]

    def work(shard: tuple[Walker, Facts]) -> tuple[int, pd.DataFrame]:
        return len(shard[1]), _support(*shard, replace(bounds, walks=WALKS, frontier=FRONTIER), seed)

    found: list[pd.DataFrame] = []
    results = map_shards(work, shards())
    for _, support in track(results, "Finding path types", len(sample), lambda result: result[0]):
        found.append(support)
        if len(found) == 200:
            found = [_total(found)]
    trees = {}
    for step, support in _total(found).groupby("predicted") if found else ():
        paths = support.drop(columns=["predicted", "forward", "inverse"]).to_numpy()
        penalty = LENGTH_PENALTY ** (paths >= 0).sum(axis=1)
        forward = _best(paths, support["forward"].to_numpy() * penalty, types)
        inverse = _best(paths, support["inverse"].to_numpy() * penalty, types)
        trees[step] = [(ANY,), *forward]
        trees[step + 1] = [(ANY,), *(tuple(s ^ 1 for s in reversed(path)) for path in inverse)]
    return Trie.of(trees)


def sample_facts(facts: Facts, each: int, seed: int) -> Facts:
    relation = pd.factorize(facts["relation"])[0]
    return facts[rank_within(relation, uniform(seed, 1, fact_hash(facts))) < each]


def _support(walker: Walker, facts: Facts, bounds: Bounds, seed: int) -> pd.DataFrame:
    """For each relation and path type, how well it joins these facts in each direction."""
    far, near = (bounds.length + 1) // 2, bounds.length // 2
    heads = walker.walk(facts["head"].to_numpy(object), replace(bounds, length=far), seed)
    tails = walker.walk(
        facts["tail"].to_numpy(object), replace(bounds, length=near), seed, None, heads.entities
    )
    left, right = _meet(heads, tails)
    joined = pd.DataFrame(
        {
            "fact": heads.query[left],
            "halves": pair_key(heads.type[left], tails.type[right]),
            "forward": heads.probability[left] * tails.backward[right],
            "inverse": heads.backward[left] * tails.probability[right],
        }
    )
    by_fact = (joined.groupby(["fact", "halves"], sort=False).sum() ** DAMPING).reset_index()
    by_fact["predicted"] = walker.view.vocabulary.steps(facts)[by_fact.pop("fact")]
    support = by_fact.groupby(["predicted", "halves"], sort=False, as_index=False).sum()
    halves = support.pop("halves").to_numpy()
    out, back = halves >> 32, halves & 0xFFFFFFFF
    steps = heads.trie.sequences(out, bounds.length)
    second = tails.trie.sequences(back, near)
    row, place = np.nonzero(second >= 0)
    length = heads.trie.length[out] + tails.trie.length[back]
    steps[row, length[row] - 1 - place] = second[row, place] ^ 1
    return support.assign(**{f"step{i}": steps[:, i] for i in range(bounds.length)})


def _meet(heads: Paths, tails: Paths) -> tuple[Ints, Ints]:
    """The rows that join in a path's middle: the head's half is as long, or one step longer."""
    ends = pair_key(tails.query, tails.target)
    left = np.flatnonzero(member(pair_key(heads.query, heads.target), ends))
    left = left[heads.previous[left] >= 0]
    left_key = pair_key(heads.query[left], heads.target[left]) * 16 + heads.trie.length[heads.type[left]]
    right_key = ends * 16 + tails.trie.length[tails.type]
    right_key = np.concatenate([right_key, right_key + 1])
    order = np.argsort(right_key, kind="stable")
    first = np.searchsorted(right_key[order], left_key)
    count = np.searchsorted(right_key[order], left_key, "right") - first
    # In a dense region the join is too large, so only a sample of the head's rows takes part.
    size = np.bincount(heads.query[left], count)[heads.query[left]]
    count[uniform(left) * size > JOINS_A_FACT] = 0
    place = np.arange(count.sum()) + np.repeat(first - (np.cumsum(count) - count), count)
    return np.repeat(left, count), order[place] % len(tails)


def _total(supports: list[pd.DataFrame]) -> pd.DataFrame:
    together = pd.concat(supports)
    keys = together.columns.drop(["forward", "inverse"]).tolist()
    return together.groupby(keys, as_index=False).sum()


def _best(paths: Ints, score: Ints, count: int) -> list[tuple[int, ...]]:
    best = paths[np.argsort(-score, kind="stable")[:count]]
    return [tuple(step for step in path if step >= 0) for path in best.tolist()]
