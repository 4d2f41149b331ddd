"""The path model: score = sum over path types of (a √p + b √q + 0.2 c), plus a prior.

p and q are a path's forward and backward walk probabilities. The RNN reads a type's steps and
gives its (a, b, c), so it runs once for each type, along the trie, and not once for each path.
Under an open type it reads the step that the walk took, and so scores types that the trie lacks.
"""

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch import Tensor, nn

from pathkb.arrays import pair_key
from pathkb.typing import Floats, Ints, Sparse
from pathkb.walk.trie import ANY, Trie

UNITS = 32
PRESENCE = 0.2


def degree_features(degrees: Sparse) -> Sparse:
    """The prior is linear in these: for each step, log(1 + degree) and degree > 0."""
    values = np.stack([np.log1p(degrees.data, dtype=np.float32), np.ones(degrees.nnz, "f")], axis=1)
    columns = 2 * degrees.indices[:, None] + np.arange(2, dtype=degrees.indices.dtype)
    shape = (degrees.shape[0], 2 * degrees.shape[1])
    return sparse.csr_array((values.ravel(), columns.ravel(), 2 * degrees.indptr), shape)


def distinct_types(types: Ints, open_rows: Ints, steps: Ints) -> tuple[Ints, Ints]:
    """Each row's type as a number, and for each number its `pair_key` of type and 1 + open step.

    `steps` are those that `open_rows` took.
    """
    number, closed = pd.factorize(types)
    open_number, opened = pd.factorize(pair_key(types[open_rows], steps + 1))
    number[open_rows] = len(closed) + open_number
    return number, np.concatenate([closed.astype(np.int64) << 32, opened])


class PathRNN(nn.Module):
    def __init__(self, trie: Trie, steps: int) -> None:
        super().__init__()
        self.trie = trie
        trees = len(trie.roots)
        self.step = nn.Embedding(steps + 1, UNITS)  # row 0 is ANY
        self.openness = nn.Parameter(torch.ones(1))  # how much of an open type's step it reads
        self.start = nn.Embedding(trees, UNITS)
        self.gate = nn.Embedding(trees, UNITS)
        self.cell = nn.GRUCell(UNITS, UNITS)
        self.output = nn.Linear(UNITS, 3)
        # Corrections for single types, and the prior's two weights for each step.
        self.table = nn.Parameter(torch.zeros(len(trie), 3), requires_grad=False)
        self.prior = nn.Parameter(torch.zeros(trees, steps * 2), requires_grad=False)
        with torch.no_grad():
            self.output.weight.zero_()
            self.output.bias.zero_()
            # What already is an answer of the relation is a likely answer.
            self.prior.view(trees, steps, 2)[range(trees), (trie.predicted ^ 1).tolist()] = 1

    def read(self, keys: Ints) -> Tensor:
        """The RNN's (a, b, c) for each key of `distinct_types`. The table is yet to be added."""
        trie, ancestors = self.trie, [keys]
        while len(parents := pd.unique(trie.parent[ancestors[-1] >> 32])):
            ancestors.append(parents[parents >= 0].astype(np.int64) << 32)
        nodes = np.unique(np.concatenate(ancestors))
        types, taken = np.divmod(nodes, 2**32)
        tree, length = np.searchsorted(trie.roots, types, "right") - 1, trie.length[types]
        parent = np.searchsorted(nodes, trie.parent[types].astype(np.int64) << 32)

        entering = self._rows(self.step.weight, np.where(length > 0, trie.step[types], ANY) + 1)
        opened = np.flatnonzero(taken)
        seen = self.openness * self._rows(self.step.weight, taken[opened])
        entering = entering.index_add(0, self.tensor(opened), seen)
        by_level = np.argsort(length, kind="stable")
        sizes = np.bincount(length)
        place = np.argsort(by_level) - (np.cumsum(sizes) - sizes)[length]  # of each in its level
        inputs = self._rows(entering, by_level).split(sizes.tolist())  # type: ignore[no-untyped-call]
        levels = [self._rows(self.start.weight, tree[length == 0])]  # each [nodes, UNITS]
        for steps in range(1, len(sizes)):
            before = self._rows(levels[-1], place[parent[length == steps]])
            levels.append(self.cell(inputs[steps], before))
        weights = self.output(torch.cat(levels) * self._rows(self.gate.weight, tree[by_level]))
        return self._rows(weights, np.argsort(by_level)[np.searchsorted(nodes, keys)])

    def weights(self, keys: Ints) -> Floats:
        with torch.no_grad():
            return (self.read(keys) + self._rows(self.table, keys >> 32)).numpy()

    def tensor(self, values: Ints | Floats) -> Tensor:
        return torch.tensor(values, device=self.table.device)

    def _rows(self, matrix: Tensor, rows: Ints) -> Tensor:
        return matrix.index_select(0, self.tensor(rows))
