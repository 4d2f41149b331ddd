"""Scores for the targets of walks, and each path's share of them."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd
import torch

from pathkb.models.path_rnn import PathRNN, degree_features, path_features
from pathkb.typing import Floats, Sparse
from pathkb.walk.paths import Paths
from pathkb.walk.trie import Trie


@dataclass(frozen=True, eq=False)
class Scores:
    total: Floats  # for each of `Paths.pairs`
    share: Floats  # for each row of `Paths`


class Scorer(Protocol):
    """All queries of one call predict the same step."""

    @property
    def trie(self) -> Trie: ...

    def score(self, step: int, paths: Paths) -> Scores: ...

    def prior(self, step: int, degrees: Sparse) -> Floats:
        """The score of entities that no path reaches."""


class RNNScorer:
    def __init__(self, network: PathRNN) -> None:
        self.network, self.trie = network, network.trie
        self._weights: dict[int, tuple[Floats, Floats]] = {}

    def score(self, step: int, paths: Paths) -> Scores:
        weights = self._weights_of(step)[0].take(paths.type - paths.type[0], axis=0)
        share = np.einsum("ij,ij->i", weights, path_features(paths.probability, paths.backward))
        pair, keys = paths.pairs
        place, targets = pd.factorize(keys & 0xFFFFFFFF)
        prior = self.prior(step, paths.entities.degrees[targets])
        return Scores(np.bincount(pair, share) + prior[place], share)

    def prior(self, step: int, degrees: Sparse) -> Floats:
        weights = self._weights_of(step)[1].take(degrees.indices, axis=0)
        terms = np.einsum("ij,ij->i", weights, degree_features(degrees.data))
        entity = np.repeat(np.arange(degrees.shape[0]), np.diff(degrees.indptr))
        return np.bincount(entity, terms, degrees.shape[0]).astype(float)

    def _weights_of(self, step: int) -> tuple[Floats, Floats]:
        if step not in self._weights:
            trees = np.array([self.trie.tree(step)])
            with torch.no_grad():
                paths, prior = (
                    self.network.path_weights(trees)[0],
                    self.network.prior_weights(trees),
                )
            self._weights[step] = (paths.numpy(), prior.numpy())
        return self._weights[step]
