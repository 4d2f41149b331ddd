"""Which path types are worth walking: those that join the two ends of known facts."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from pathkb.arrays import chunks, groups, mix, rank_within, uniform
from pathkb.graph.edges import fact_hash
from pathkb.parallel import map_shards
from pathkb.settings import LONGEST, SHORT
from pathkb.typing import Array, Facts, Ints
from pathkb.walk.join import join
from pathkb.walk.paths import Bounds
from pathkb.walk.trie import ANY, Trie
from pathkb.walk.walker import Walker
from pathkb_cypher.progress import track

BATCH = 64
WALKS, FRONTIER = 64, 300
TYPES_A_FACT = 1_000
DAMPING = 0.35  # a power of the probability: many weak paths count for more than one certain one
LENGTH_PENALTY = 0.5  # a factor for each step
LEAST_SUPPORT = 0.0003  # of the best type's
OPEN_ENDS = 4  # of the best first steps, which any second step may follow
_ENDS = ["forward", "inverse"]


def discover(
    walker: Walker, folds: Facts, sample: Facts, bounds: Bounds, types: int, seed: int
) -> Trie:
    """A tree of the best `types` for each relation of `sample`, in each direction.

    Each fact of the sample is explained with its whole fold hidden.
    """

    def shards() -> Iterator[tuple[Walker, Facts]]:
        for fold, facts in groups(sample, "fold"):
            hiding = walker.hiding(folds[folds["fold"] == fold])
            for rows in chunks(np.arange(len(facts)), BATCH):
                yield hiding, facts.iloc[rows]

    def work(shard: tuple[Walker, Facts]) -> tuple[int, list[pd.DataFrame]]:
        hiding, facts = shard
        wide = replace(bounds, walks=WALKS, frontier=FRONTIER)
        # Longer paths are sought only for the facts that have no short one.
        short, joined = _support(hiding, facts, replace(wide, length=min(SHORT, wide.length)), seed)
        if bounds.length <= SHORT or joined.all():
            return len(facts), [short]
        return len(facts), [short, _support(hiding, facts[~joined], wide, seed)[0]]

    found: list[pd.DataFrame] = []
    results = map_shards(work, shards())
    for _, supports in track(results, "Finding path types", len(sample), lambda result: result[0]):
        found += supports
        if sum(map(len, found[1:])) > max(len(found[0]), 2_000_000):
            found = [_total(pd.concat(found))]
    trees = {}
    for step, support in groups(_total(pd.concat(found)), "predicted") if found else ():
        paths = support.filter(like="step").to_numpy()
        forward, inverse = (_best(paths, support[end].to_numpy(), types) for end in _ENDS)
        inverse = [tuple(s ^ 1 for s in reversed(path)) for path in inverse]
        trees[step], trees[step + 1] = (_opened(best, bounds) for best in (forward, inverse))
    return Trie.of(trees)


def sample_facts(facts: Facts, each: int, seed: int) -> Facts:
    relation = pd.factorize(facts["relation"])[0]
    return facts[rank_within(relation, uniform(seed, 1, fact_hash(facts))) < each]


def _support(walker: Walker, facts: Facts, bounds: Bounds, seed: int) -> tuple[pd.DataFrame, Array]:
    """How well each path type joins each relation's facts, from each end; and which it joins."""
    ends = (facts[end].to_numpy(object) for end in ("head", "tail"))
    routes, *probabilities = join(walker, next(ends), next(ends), bounds, TYPES_A_FACT, seed)
    predicted = walker.view.vocabulary.steps(facts)[routes.pair]
    steps = np.pad(routes.steps, [(0, 0), (0, LONGEST - bounds.length)], constant_values=-1)
    support = pd.DataFrame(
        {"key": mix(predicted, routes.types), "predicted": predicted.astype(np.int32)}
        | {f"step{i}": column for i, column in enumerate(steps.T)}
        | {end: value**DAMPING for end, value in zip(_ENDS, probabilities, strict=True)}
    )
    return _total(support), np.bincount(routes.pair, minlength=len(facts)) > 0


def _total(support: pd.DataFrame) -> pd.DataFrame:
    row, keys = pd.factorize(support["key"].to_numpy())
    some = np.empty(len(keys), np.int64)
    some[row] = np.arange(len(row))
    return support.iloc[some].assign(**{end: np.bincount(row, support[end]) for end in _ENDS})


def _best(paths: Ints, support: Array, count: int) -> list[tuple[int, ...]]:
    score = support * LENGTH_PENALTY ** (paths >= 0).sum(axis=1)
    best = np.argsort(-score, kind="stable")[:count]
    best = best[score[best] >= LEAST_SUPPORT * score[best[0]]]
    return [tuple(step for step in path if step >= 0) for path in paths[best].tolist()]


def _opened(paths: list[tuple[int, ...]], bounds: Bounds) -> list[tuple[int, ...]]:
    """With the open types, by which a walk meets types that no fact of the sample had."""
    firsts = list(dict.fromkeys(path[0] for path in paths))[: OPEN_ENDS * (bounds.length > 1)]
    return [(ANY,), *((first, ANY) for first in firsts), *paths]
