"""Which entities take a relation at all: a film has no birthplace."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pathkb.arrays import column
from pathkb.typing import Array, Floats, Ints, Sparse

# Shares of the typical holder's affinity: to be worth asking about, and to be of the holders' kind.
PLAUSIBLE, OF_THE_KIND = 0.1, 0.75
NEARLY_ALL = 0.75  # if this share of a kind has a relation, the rest are taken to be missing it


@dataclass(frozen=True, eq=False)
class Demand:
    """Each array has a row for each tree of the model's trie."""

    predicted: Ints
    rate: Floats  # [trees, steps]: the share of entities with that step that have the predicted one
    typical: Floats  # the affinity of those that have it
    holders: Ints  # their number

    @classmethod
    def fit(cls, predicted: Ints, degrees: Iterable[Sparse]) -> "Demand":
        """`degrees` covers all entities, in chunks."""
        both: Array = np.zeros((len(predicted), 1))
        having: Array = np.zeros(1)
        for chunk in degrees:
            has = _has(chunk)
            both = both + (has[:, predicted].T @ has).toarray()
            having = having + has.sum(axis=0)
        both[np.arange(len(predicted)), predicted] = 0
        rate = both / (having + 1)
        typical = (both * rate).sum(axis=1) / both.sum(axis=1).clip(1)
        return cls(predicted, rate.astype(np.float32), typical, having[predicted].astype(np.int64))

    def affinity(self, tree: int, degrees: Sparse) -> tuple[Floats, Ints]:
        """For each entity, the mean rate of its other steps, and the answers that it has."""
        answers = column(degrees, self.predicted[tree])
        others = np.diff(degrees.indptr) - (answers > 0)
        return (_has(degrees) @ self.rate[tree]) / others.clip(1), answers

    def kinship(self, tree: int, affinity: Floats, answers: Ints) -> Floats:
        """From 0 to 1: how far each entity is of the kind that has the step."""
        return np.where(answers > 0, 1, np.minimum(1, affinity / max(self.typical[tree], 1e-9)))

    def plausibility(self, tree: int, affinity: Floats, answers: Ints) -> Floats:
        """A factor for confidences, which are fitted on plausible entities alone."""
        return (self.kinship(tree, affinity, answers) / PLAUSIBLE).clip(0.01, 1)

    def plausible(self, trees: Ints, degrees: Sparse) -> Iterator[Ints]:
        """For each tree, the rows that are worth asking about."""
        for tree, rows, affinity, answers in self._near(trees, degrees, PLAUSIBLE):
            yield rows[self.kinship(tree, affinity, answers) > PLAUSIBLE]

    def shortfall(self, degrees: Iterable[Sparse]) -> Floats:
        """For each tree, the missing facts for each known one that the graph itself shows."""
        counts, trees = np.zeros((len(self.predicted), 3)), np.arange(len(self.predicted))
        for chunk in degrees:
            for tree, _, affinity, answers in self._near(trees, chunk, OF_THE_KIND):
                answers = answers[affinity >= OF_THE_KIND * self.typical[tree]]
                counts[tree] += len(answers), np.count_nonzero(answers), answers.sum()
        kind, holders, facts = counts.T
        shown = np.where(holders >= NEARLY_ALL * kind, (kind - holders) / facts.clip(1), 0)
        return np.asarray(shown.reshape(-1, 2).max(axis=1).repeat(2))  # a relation's two ends

    def _near(
        self, trees: Ints, degrees: Sparse, share: float
    ) -> Iterator[tuple[int, Ints, Floats, Ints]]:
        """Each tree, the rows that hold it or may reach this share, and their `affinity`.

        A mean is no higher than its highest term. So only the holders of a few telling steps are
        looked at, and not each entity for each tree.
        """
        telling = self.rate[trees] > 0.999 * share * self.typical[trees, None]
        telling[np.arange(len(trees)), self.predicted[trees]] = True
        near = (_has(degrees) @ sparse.csr_array(telling.T)).tocsc()
        for tree, rows in zip(
            trees.tolist(), np.split(near.indices, near.indptr[1:-1]), strict=True
        ):
            yield tree, rows, *self.affinity(tree, degrees[rows])


def _has(degrees: Sparse) -> Sparse:
    return sparse.csr_array((np.ones(degrees.nnz), degrees.indices, degrees.indptr), degrees.shape)
