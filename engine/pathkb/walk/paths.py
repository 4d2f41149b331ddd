"""What goes into a walk, and what comes out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from pathkb.arrays import pair_key, text_hash
from pathkb.typing import Array, Floats, Ids, Ints, Sparse
from pathkb.walk.trie import Trie

UNBOUNDED = 2**40


@dataclass(frozen=True)
class Bounds:
    length: int  # steps in a path
    walks: int = 256  # random walks for each path type; fewer exits than walks are all taken
    fan_out: int = 1_000  # a step with more exits than this is not taken: hubs end walks
    frontier: int = 32  # entities that a type goes on from; with no guide, for all types together


class Entities:
    """A vocabulary of entities. A *code* is a position in it, and means nothing outside it."""

    def __init__(self, ids: Ids, degrees: Sparse, hashes: Array | None = None) -> None:
        self.ids = ids
        self.degrees = degrees  # entities x steps: the number of exits
        self.hashes = text_hash(ids) if hashes is None else hashes
        self._index = pd.Index(ids, dtype=object)
        self.codes(ids[:1])  # pandas builds its hash table at first use, unsafely among threads

    def __len__(self) -> int:
        return len(self.ids)

    def codes(self, ids: Ids) -> Ints:
        """-1 for an id that is not here."""
        return self._index.get_indexer(pd.Index(ids, dtype=object)).astype(np.int32)

    def extended(self, ids: Ids, degrees: Sparse) -> "Entities":
        """Codes stay as they are."""
        return Entities(
            np.concatenate([self.ids, ids]),
            sparse.vstack([self.degrees, degrees], format="csr"),
            np.concatenate([self.hashes, text_hash(ids)]),
        )


@dataclass(frozen=True, eq=False)
class Paths:
    """A row for each (query, path type, target). Row i, for query i, is its empty path."""

    entities: Entities
    trie: Trie
    query: Ints
    type: Ints
    target: Ints
    probability: Floats  # that a walk of this type from the source ends at the target
    backward: Floats  # that the reverse walk from the target ends at the source
    step: Ints  # the last one
    previous: Ints  # the likeliest row that this one extends; -1 for the empty path

    def __len__(self) -> int:
        return len(self.query)

    @cached_property
    def pairs(self) -> tuple[Ints, Ints]:
        """Each row's (query, target) pair as a number, and the `pair_key` of each such pair."""
        return pd.factorize(pair_key(self.query, self.target))

    def ground(self, row: int) -> tuple[tuple[str, ...], tuple[int, ...]]:
        """The entities along one real path of this row, and the steps between them."""
        rows = [row]
        while self.previous[rows[0]] >= 0:
            rows.insert(0, self.previous[rows[0]])
        return tuple(self.entities.ids[self.target[rows]]), tuple(self.step[rows[1:]].tolist())
