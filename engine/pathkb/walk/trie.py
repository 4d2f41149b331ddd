"""Path types, as trees of steps."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pathkb.arrays import offsets, pair_key
from pathkb.graph.view import Vocabulary
from pathkb.typing import Array, Ints

ANY = -1  # as the last step of an *open* type: any step that none of its siblings has


@dataclass(frozen=True, eq=False)
class Trie:
    """A path type is an index into these arrays: its parent type, followed by one more step.

    A root has the parent -1. It is the empty path, and its `step` is the one that its tree
    predicts. Each tree's types are consecutive, the shorter first.
    """

    parent: Ints
    step: Ints

    @classmethod
    def of(cls, trees: dict[int, list[tuple[int, ...]]]) -> "Trie":
        """A tree for each predicted step, with these sequences of steps and their prefixes."""
        parent: list[int] = []
        step: list[int] = []
        for predicted, sequences in sorted(trees.items()):
            index: dict[tuple[int, ...], int] = {(): len(step)}
            parent.append(-1)
            step.append(predicted)
            prefixes = {path[: end + 1] for path in sequences for end in range(len(path))}
            for path in sorted(prefixes, key=lambda path: (len(path), path)):
                index[path] = len(step)
                parent.append(index[path[:-1]])
                step.append(path[-1])
        return cls(np.array(parent, np.int32), np.array(step, np.int32))

    def __len__(self) -> int:
        return len(self.step)

    @cached_property
    def roots(self) -> Ints:
        return np.flatnonzero(self.parent < 0)

    @cached_property
    def starts(self) -> Ints:
        """Tree i has the types from starts[i] up to starts[i + 1]."""
        return np.append(self.roots, len(self))

    @cached_property
    def predicted(self) -> Ints:
        return self.step[self.roots]

    def tree(self, predicted: Ints | list[int] | int) -> Ints:
        return np.searchsorted(self.predicted, predicted)

    @cached_property
    def length(self) -> Ints:
        length, ancestor = np.zeros(len(self), np.int32), self.parent
        while (ancestor >= 0).any():
            length += ancestor >= 0
            ancestor = np.where(ancestor >= 0, self.parent[ancestor], -1)
        return length

    def lists(self, predicted: int, steps: Ints) -> Array:
        """Which rows of steps, padded with -1, are closed types of the predicted step's tree."""
        keys, children = self._children
        types, listed = np.full(len(steps), self.roots[self.tree(predicted)]), np.True_
        for column in steps.T:
            place = np.searchsorted(keys, pair_key(types, column + 1)).clip(max=len(keys) - 1)
            listed = listed & ((column < 0) | (keys[place] == pair_key(types, column + 1)))
            types = children[place]
        return np.asarray(listed)

    def describe(self, vocabulary: Vocabulary) -> list[str]:
        texts: list[str] = []
        for parent, step in zip(self.parent.tolist(), self.step.tolist(), strict=True):
            arrow = "any other edge" if step == ANY else vocabulary.arrow(step)
            texts.append("" if parent < 0 else f"{texts[parent]} {arrow}".lstrip())
        return texts

    @cached_property
    def follows(self) -> tuple[Ints, Ints]:
        """The steps that may follow each type, ANY first: (start of each type's, all steps)."""
        children = self._children[1]
        return offsets(np.bincount(self.parent[children], minlength=len(self))), self.step[children]

    def child(self, types: Ints, steps: Ints) -> Ints:
        """The types that these steps lead to. Each step is one that may follow its type."""
        keys, children = self._children
        wanted = pair_key(types, steps + 1)
        place = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        return children[np.where(keys[place] == wanted, place, self.follows[0][types])]

    def grown(self, types: Ints, steps: Ints) -> tuple["Trie", Ints]:
        """A single tree with one more level, and the new type for each of these steps."""
        codes, keys = pd.factorize(pair_key(types, steps))
        parent = np.append(self.parent, keys >> 32).astype(np.int32)
        step = np.append(self.step, keys & 0xFFFFFFFF).astype(np.int32)
        return Trie(parent, step), (codes + len(self)).astype(np.int32)

    @cached_property
    def _children(self) -> tuple[Array, Ints]:
        types = np.flatnonzero(self.parent >= 0).astype(np.int32)
        keys = pair_key(self.parent[types], self.step[types] + 1)
        order = np.argsort(keys)
        return keys[order], types[order]
