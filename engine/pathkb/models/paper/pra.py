"""PRA: logistic regression on which path types join a pair. PRA-b adds the paths' bigrams."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from pathkb.arrays import mix, pair_key, places
from pathkb.typing import Array, Floats, Ints
from pathkb.walk.routes import Routes

C = 0.03  # the inverse of the L2 penalty, which is strong because most features are rare
START, STOP = -2, -1  # the symbols around a path; STOP is the padding


@dataclass(frozen=True, eq=False)
class PRA:
    features: Array  # hashes of path types and of bigrams, sorted
    weights: Floats
    bias: Floats

    @classmethod
    def fit(cls, routes: Routes, label: Array, bigrams: bool) -> "PRA":
        from sklearn.linear_model import LogisticRegression  # slow to import, and only for training

        row, hashes = _features(routes, bigrams)
        column, features = pd.factorize(hashes, sort=True)
        if not len(features) or label.all() or not label.any():
            return cls(features, np.zeros(len(features), np.float32), np.zeros(1))
        cells = (routes.pair[row].astype(np.int32), column.astype(np.int32))
        binary = sparse.csr_array((np.ones(len(row), bool), cells), (len(label), len(features)))
        fitted = LogisticRegression(C=C, solver="newton-cg")
        fitted.fit(binary.astype(float), label)
        return cls(features, fitted.coef_[0].astype(np.float32), fitted.intercept_)

    def score(self, routes: Routes) -> tuple[Floats, Floats]:
        """A feature counts once for a pair, so the paths that have it share its weight."""
        row, hashes = _features(routes, bigrams=True)
        column = places(self.features, hashes)
        row, column = row[column >= 0], column[column >= 0]
        cell = pd.factorize(pair_key(routes.pair[row], column))[0]
        share = np.bincount(row, self.weights[column] / np.bincount(cell)[cell], len(routes))
        total = np.bincount(routes.pair, share, len(routes.keys)) + self.bias
        return np.where(routes.joined, total.astype(np.float32), -np.inf), share.astype(float)


def _features(routes: Routes, bigrams: bool) -> tuple[Ints, Array]:
    """Rows, and the hash of a feature that each has."""
    rows = np.arange(len(routes))
    if not bigrams:
        return rows, routes.types
    symbols = np.pad(routes.steps, [(0, 0), (1, 1)], constant_values=(START, STOP))
    row, place = np.nonzero(symbols[:, :-1] != STOP)
    pairs = mix(START, symbols[row, place], symbols[row, place + 1])
    return np.append(rows, row), np.append(routes.types, pairs)
