"""Paths between given pairs of entities, spelled out step by step."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pathkb.arrays import mix, offsets
from pathkb.typing import Array, Ids, Ints


@dataclass(frozen=True, eq=False)
class Routes:
    """A row for each pair and path type that joins it, read from the head to the tail."""

    keys: Array  # a hash of each pair, whether it has a row or not
    pair: Ints  # each row's, ascending
    steps: Ints  # [rows, length], padded with -1
    via: Ints  # [rows, length + 1]: the entities of one such path, as positions in `ids`
    ids: Ids

    def __len__(self) -> int:
        return len(self.pair)

    @cached_property
    def types(self) -> Array:
        """A hash of each row's steps."""
        types = np.zeros(len(self), np.uint64)
        for column in self.steps.T:
            types = np.where(column >= 0, mix(types, column), types)
        return types

    @property
    def joined(self) -> Array:
        """Whether each pair has a path."""
        return np.bincount(self.pair, minlength=len(self.keys)) > 0

    def take(self, rows: Array) -> "Routes":
        return replace(self, pair=self.pair[rows], steps=self.steps[rows], via=self.via[rows])

    @classmethod
    def concat(cls, parts: Sequence["Routes"]) -> "Routes":
        """The pairs of each part follow those of the part before."""
        first = offsets(np.array([len(part.keys) for part in parts]))
        known = offsets(np.array([len(part.ids) for part in parts]))
        via = [np.where(x.via < 0, -1, x.via + n) for x, n in zip(parts, known, strict=False)]
        return cls(
            np.concatenate([part.keys for part in parts]),
            np.concatenate([part.pair + start for part, start in zip(parts, first, strict=False)]),
            np.concatenate([part.steps for part in parts]),
            np.concatenate(via, dtype=np.int32),
            np.concatenate([part.ids for part in parts]),
        )
