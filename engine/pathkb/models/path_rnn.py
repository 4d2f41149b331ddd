"""The path model: score = sum over path types of (a √p + b √q + 0.2 c), plus a prior.

p and q are a path's forward and backward walk probabilities. The RNN reads a type's steps and
gives its (a, b, c), so it runs once for each type, along the trie, and not once for each path.
"""

import numpy as np
import torch
from torch import Tensor, nn

from pathkb.typing import Floats, Ints
from pathkb.walk.trie import Trie

UNITS = 32


def path_features(probability: Floats, backward: Floats) -> Floats:
    return np.stack([np.sqrt(probability), np.sqrt(backward), np.full_like(backward, 0.2)], axis=1)


def degree_features(degree: Ints) -> Floats:
    """The prior is linear in these, for each step that the candidate has."""
    return np.stack([np.log1p(degree, dtype=np.float32), np.ones(len(degree), np.float32)], axis=1)


class PathRNN(nn.Module):
    def __init__(self, trie: Trie, steps: int) -> None:
        super().__init__()
        self.trie, self.steps = trie, steps
        trees = len(trie.roots)
        self.step = nn.Embedding(steps + 1, UNITS)  # row 0 is ANY
        self.start = nn.Embedding(trees, UNITS)
        self.gate = nn.Embedding(trees, UNITS)
        self.cell = nn.GRUCell(UNITS, UNITS)
        self.output = nn.Linear(UNITS, 3)
        # Corrections for single types, and the prior's two weights for each step.
        self.table = nn.Embedding(len(trie), 3, sparse=True)
        self.prior = nn.Embedding(trees, steps * 2, sparse=True)
        with torch.no_grad():
            for weight in (
                self.table.weight,
                self.prior.weight,
                self.output.weight,
                self.output.bias,
            ):
                weight.zero_()
            # What already is an answer of the relation is a likely answer.
            self.prior.weight.view(trees, steps, 2)[range(trees), (trie.predicted ^ 1).tolist()] = 1

    def path_weights(self, trees: Ints) -> tuple[Tensor, Ints]:
        """(a, b, c) for all types of these trees. Type t of trees[i] has the row t + shift[i]."""
        trie = self.trie
        sizes = trie.starts[trees + 1] - trie.starts[trees]
        shift = np.cumsum(sizes) - sizes - trie.starts[trees]
        owner = np.repeat(np.arange(len(trees)), sizes)
        types = np.arange(len(owner)) - shift[owner]
        length, parent = trie.length[types], trie.parent[types] + shift[owner]

        levels = [self.start(self.tensor(trees))]  # each [types of one length, UNITS]
        place = owner.copy()  # of each type in its level
        for steps in range(1, length.max() + 1):
            rows = np.flatnonzero(length == steps)
            before = levels[-1].index_select(0, self.tensor(place[parent[rows]]))
            levels.append(self.cell(self.step(self.tensor(trie.step[types[rows]] + 1)), before))
            place[rows] = np.arange(len(rows))
        by_level = np.argsort(length, kind="stable")
        gate = self.gate(self.tensor(trees)).index_select(0, self.tensor(owner[by_level]))
        weights = self.output(torch.cat(levels) * gate)  # [types, 3]
        weights = weights.index_select(0, self.tensor(np.argsort(by_level)))
        return weights + self.table(self.tensor(types)), shift

    def prior_weights(self, trees: Ints) -> Tensor:
        """Step s of trees[i] has the row i * steps + s."""
        weights: Tensor = self.prior(self.tensor(trees))
        return weights.view(-1, 2)

    def tensor(self, values: Ints | Floats) -> Tensor:
        return torch.tensor(values, device=self.output.weight.device)
