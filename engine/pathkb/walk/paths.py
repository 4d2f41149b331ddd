"""What goes into a walk, and what comes out."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass
from typing import Any, NamedTuple

import numpy as np

from pathkb.typing import Floats, Ints
from pathkb.walk import kernels
from pathkb.walk.entities import Entities
from pathkb.walk.trie import ANY, Trie

UNBOUNDED = 2**40
SETTINGS = ("path_length", "walks", "fan_out", "frontier")  # the bounds, as a user names them


@dataclass(frozen=True)
class Bounds:
    length: int  # steps in a path
    walks: int = 256  # random walks for each path type; fewer exits than walks are all taken
    fan_out: int = 1_000  # a step with more exits than this is not taken: hubs end walks
    frontier: int = 32  # entities that a type goes on from; with no guide, for all types together

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "Bounds":
        return cls(*(settings[name] for name in SETTINGS))

    @property
    def settings(self) -> dict[str, int]:
        return dict(zip(SETTINGS, astuple(self), strict=True))


class Pairs(NamedTuple):
    """Sorted by query."""

    query: Ints
    target: Ints
    owner: Ints  # the pair of each row of `Paths`
    others: list[Ints]  # and of each other key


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

    def open_step(self, rows: Ints) -> Ints:
        """The last step of those of the rows whose type is open, and ANY for the others."""
        return np.where(self.trie.step[self.type[rows]] == ANY, self.step[rows], ANY)

    def pairs(self, *others: Ints) -> Pairs:
        """The distinct (query, target) pairs of the rows, and of the `pair_key`s in `others`."""
        query = np.concatenate([self.query, *(keys >> 32 for keys in others)], dtype=np.int32)
        target = np.concatenate([self.target, *(keys.astype(np.int32) for keys in others)])
        order = np.argsort(query, kind="stable")
        pair, *ends = kernels.number_pairs(query, target, order, target.max(initial=0) + 1)
        owner, *places = np.split(pair, np.cumsum([len(self), *map(len, others)])[:-1])
        return Pairs(ends[0], ends[1], owner, places)

    def spell(self, rows: Ints, width: int, backwards: bool = False) -> tuple[Ints, Ints]:
        """The steps of one real path for each row, and the entities along it, padded with -1."""
        steps, via = np.full((len(rows), width), -1), np.full((len(rows), width + 1), -1)
        length, which = self.trie.length[self.type[rows]], np.arange(len(rows))
        for back in range(width + 1):
            via[which, back if backwards else length[which] - back] = self.target[rows]
            which, rows = which[self.previous[rows] >= 0], rows[self.previous[rows] >= 0]
            if len(rows):
                steps[which, back if backwards else length[which] - back - 1] = (
                    self.step[rows] ^ backwards
                )
            rows = self.previous[rows]
        return steps.astype(np.int32), via.astype(np.int32)
