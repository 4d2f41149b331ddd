"""Array idioms that NumPy lacks, and random numbers that depend on a key alone."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from pathkb.typing import Array, Floats, Ints, Sparse

BATCH = 128  # queries that are walked and scored together


def text_hash(texts: Iterable[str]) -> Array:
    return pd.util.hash_array(np.asarray(texts, dtype=object), categorize=False)


def mix(*keys: Array | int) -> Array:
    """A 64-bit hash of the keys, element by element (SplitMix64's finaliser)."""
    state = np.zeros(1, np.uint64)
    for key in keys:
        state = state + np.asarray(key).astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        state ^= state >> np.uint64(31)
    return state


def uniform(*keys: Array | int) -> Floats:
    """Numbers in [0, 1). Unlike a generator's, they do not depend on order, batch or thread."""
    return (mix(*keys) >> np.uint64(11)) * 2.0**-53


def pair_key(first: Ints, second: Ints) -> Ints:
    return (first.astype(np.int64) << 32) | second


def member(values: Array, among: Array) -> Array:
    """Like np.isin, but by hashing."""
    return pd.Index(values, copy=False).isin(among)


def places(known: Array, values: Array) -> Ints:
    """Of the values in a sorted array, or -1."""
    if not len(known):
        return np.full(len(values), -1)
    code, distinct = pd.factorize(values)
    order = np.argsort(distinct)  # searches in order stay in the cache
    place = np.empty(len(distinct), np.int64)
    place[order] = np.searchsorted(known[:-1], distinct[order])
    return np.where(known[place] == distinct, place, -1)[code]


def rank_within(group: Ints, key: Array) -> Ints:
    """Each element's place in its group, from 0, by ascending key."""
    order = np.lexsort((key, group))
    rank = np.empty(len(order), np.int64)
    rank[order] = np.arange(len(order)) - np.searchsorted(group[order], group[order])
    return rank


def offsets(lengths: Array) -> Ints:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def best_within(group: Ints, key: Floats, count: int) -> Ints:
    """For each group from 0, the elements with the `count` highest finite keys, in that order,
    padded with -1. The groups are sorted."""
    starts = offsets(np.bincount(group))
    best = np.full((len(starts) - 1, count), -1)
    for row, (start, end) in enumerate(pairwise(starts)):
        keys = key[start:end]
        least = np.partition(keys, -count)[-count] if len(keys) > count else -np.inf
        kept = np.flatnonzero((keys >= least) & (keys > -np.inf))
        kept = kept[np.argsort(-keys[kept], kind="stable")[:count]]
        best[row, : len(kept)] = start + kept
    return best


def groups(table: pd.DataFrame, column: str) -> Iterator[tuple[int, pd.DataFrame]]:
    """The rows for each value of an integer column, in its order."""
    return ((int(rows[column].iloc[0]), rows) for _, rows in table.groupby(column))


def batches_by(table: pd.DataFrame, column: str) -> Iterator[pd.DataFrame]:
    """The rows for `BATCH` values of a column at a time."""
    return (rows for _, rows in table.groupby(pd.factorize(table[column])[0] // BATCH))


def chunks(values: Array, size: int) -> list[Array]:
    return [values[start : start + size] for start in range(0, len(values), size)]


def spans(count: int, size: int = 250_000) -> Iterator[slice]:
    """For a pass over all entities or edges."""
    return (slice(start, min(count, start + size)) for start in range(0, count, size))


def column(matrix: Sparse, number: int) -> Array:
    """Of a CSR matrix. SciPy's indexing takes time for all the columns."""
    values, (places,) = (
        np.zeros(matrix.shape[0], matrix.dtype),
        np.nonzero(matrix.indices == number),
    )
    values[np.searchsorted(matrix.indptr, places, "right") - 1] = matrix.data[places]
    return values
