"""Which path types are worth walking: those that join the two ends of known facts."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from pathkb.arrays import chunks, groups, member, pair_key, rank_within, uniform
from pathkb.graph.edges import fact_hash
from pathkb.parallel import map_shards
from pathkb.typing import Array, Facts, Ints
from pathkb.walk.paths import Bounds, Paths
from pathkb.walk.trie import ANY, Trie
from pathkb.walk.walker import Walker
from pathkb_cypher.progress import track

BATCH = 64
SHORT, LONGEST = 3, 6  # longer paths are sought only for facts that have no short one
WALKS, FRONTIER = 64, 300
JOINS_A_FACT = 5_000
DAMPING = 0.35  # a power of the probability: many weak paths count for more than one certain one
LENGTH_PENALTY = 0.5  # a factor for each step
LEAST_SUPPORT = 0.0003  # of the best type's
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
        short, joined = _support(hiding, facts, replace(wide, length=SHORT), seed)
        if bounds.length == SHORT or joined.all():
            return len(facts), [short]
        return len(facts), [short, _support(hiding, facts[~joined], wide, seed)[0]]

    found: list[pd.DataFrame] = []
    results = map_shards(work, shards())
    for _, supports in track(results, "Finding path types", len(sample), lambda result: result[0]):
        found += supports
        if len(found) >= 200:
            found = [_total(found)]
    trees = {}
    for step, support in groups(_total(found), "predicted") if found else ():
        paths = support.filter(like="step").to_numpy()
        forward, inverse = (_best(paths, support[end].to_numpy(), types) for end in _ENDS)
        trees[step] = [(ANY,), *forward]
        trees[step + 1] = [(ANY,), *(tuple(s ^ 1 for s in reversed(path)) for path in inverse)]
    return Trie.of(trees)


def sample_facts(facts: Facts, each: int, seed: int) -> Facts:
    relation = pd.factorize(facts["relation"])[0]
    return facts[rank_within(relation, uniform(seed, 1, fact_hash(facts))) < each]


def _support(walker: Walker, facts: Facts, bounds: Bounds, seed: int) -> tuple[pd.DataFrame, Array]:
    """How well each path type joins each relation's facts, from each end; and which it joins."""
    far, near = (bounds.length + 1) // 2, bounds.length // 2
    heads = walker.walk(facts["head"].to_numpy(object), replace(bounds, length=far), seed)
    tails = walker.walk(
        facts["tail"].to_numpy(object), replace(bounds, length=near), seed, None, heads.entities
    )
    left, right = _meet(heads, tails)
    simple = _is_simple(heads, left, tails, right, far)
    left, right = left[simple], right[simple]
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

    out, back = np.divmod(support.pop("halves").to_numpy(), 2**32)
    steps, second = heads.trie.sequences(out, LONGEST), tails.trie.sequences(back, near)
    row, place = np.nonzero(second >= 0)
    length = heads.trie.length[out] + tails.trie.length[back]
    steps[row, length[row] - 1 - place] = second[row, place] ^ 1
    support = support.assign(**{f"step{i}": steps[:, i] for i in range(LONGEST)})
    return support, np.bincount(heads.query[left], minlength=len(facts)) > 0


def _meet(heads: Paths, tails: Paths) -> tuple[Ints, Ints]:
    """The rows that join in a path's middle: the head's half is as long, or one step longer."""
    starts, ends = pair_key(heads.query, heads.target), pair_key(tails.query, tails.target)
    left = np.flatnonzero(member(starts, ends) & (heads.previous >= 0))
    left_key = starts[left] * LONGEST + heads.trie.length[heads.type[left]]
    right_key = ends * LONGEST + tails.trie.length[tails.type]
    right_key = np.concatenate([right_key, right_key + 1])
    order = np.argsort(right_key, kind="stable")
    first = np.searchsorted(right_key[order], left_key)
    count = np.searchsorted(right_key[order], left_key, "right") - first
    # In a dense region the join is too large, so only a sample of the head's rows takes part.
    size = np.bincount(heads.query[left], count)[heads.query[left]]
    count[uniform(left) * size > JOINS_A_FACT] = 0
    place = np.arange(count.sum()) + np.repeat(first - (np.cumsum(count) - count), count)
    return np.repeat(left, count), order[place] % len(tails)


def _is_simple(heads: Paths, left: Ints, tails: Paths, right: Ints, half: int) -> Array:
    """Whether a joined path visits no entity twice, as detours would crowd out the other types."""
    inner = []
    for paths, rows in ((heads, left), (tails, tails.previous[right])):
        for _ in range(half + 1):
            inner.append(np.where(rows >= 0, paths.target[rows], -1))
            rows = np.where(rows >= 0, paths.previous[rows], -1)
    visited = np.sort(inner, axis=0)
    repeats = ((visited[1:] == visited[:-1]) & (visited[1:] >= 0)).sum(axis=0)
    own_answer = heads.target[heads.query[left]] == tails.target[tails.query[right]]
    return np.asarray(repeats <= own_answer)


def _total(supports: list[pd.DataFrame]) -> pd.DataFrame:
    together = pd.concat(supports)
    return together.groupby(together.columns.drop(_ENDS).tolist(), as_index=False).sum()


def _best(paths: Ints, support: Array, count: int) -> list[tuple[int, ...]]:
    score = support * LENGTH_PENALTY ** (paths >= 0).sum(axis=1)
    best = np.argsort(-score, kind="stable")[:count]
    best = best[score[best] >= LEAST_SUPPORT * score[best[0]]]
    return [tuple(step for step in path if step >= 0) for path in paths[best].tolist()]
