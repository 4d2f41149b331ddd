"""Confidence: the share of edges written at that confidence that are true.

Hide h facts for each one kept, and fit the odds that a proposal is a hidden fact. The other
proposals are those that a real run writes. If m facts are missing for each known one, the missing
ones are among them, m/h times as many as the hidden ones. So their precision is odds * m/h.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from pathkb.typing import Array, Floats, Ints

FEATURES = 6
OWN_WEIGHTS = 0.3  # the scale of a relation's own weights beside the shared ones
SHARPNESS = 4  # of the bend by which precision approaches its ceiling


def features(share: Floats, strength: Floats, answers: Ints, affinity: Floats) -> Floats:
    """`share` is the softmax among a query's candidates, and `strength` the log of its divisor."""
    share = share.clip(1e-12, 1)
    logit = np.log(share / (1.05 - share))
    columns = [logit, np.arcsinh(strength), np.log1p(answers), answers == 0, np.log(affinity + 0.01)]
    return np.stack([*columns, np.ones(len(share))], axis=1)


@dataclass(frozen=True, eq=False)
class Calibration:
    """Each array has a row for each tree of the model's trie."""

    weights: Floats  # [trees, FEATURES], of the log odds
    hidden: Floats  # h
    found: Ints  # the hidden facts among the proposals

    @classmethod
    def fit(cls, tree: Ints, x: Floats, true: Array, weight: Floats, hidden: Floats) -> "Calibration":
        """Logistic regression with shared weights, from which each relation may depart."""
        trees = len(hidden)
        found = np.bincount(tree[true], minlength=trees)
        weights = np.zeros((trees, FEATURES))
        if true.any():
            # One invented false proposal for each relation, as good as its true ones on average:
            # a few successes do not prove that there are no failures.
            doubted = np.flatnonzero(found)
            x = np.concatenate([x, [x[true & (tree == one)].mean(axis=0) for one in doubted]])
            tree = np.append(tree, doubted)
            true, weight = (np.append(a, np.full(len(doubted), b)) for a, b in ((true, 0), (weight, 1)))
            centre = np.append(x[:, :-1].mean(axis=0), 0)
            own = sparse.csr_array(
                (
                    ((x - centre) * OWN_WEIGHTS).ravel(),
                    (tree[:, None] * FEATURES + np.arange(FEATURES)).ravel(),
                    np.arange(0, x.size + 1, FEATURES),
                ),
                (len(x), trees * FEATURES),
            )
            design = sparse.hstack([x - centre, own], format="csr")
            fitted = LogisticRegression(C=3, solver="newton-cg").fit(design, true, weight)
            shared, departures = np.split(fitted.coef_[0], [FEATURES])
            weights = shared + OWN_WEIGHTS * departures.reshape(trees, FEATURES)
            weights[:, 0] = weights[:, 0].clip(0.01)  # a higher score is never less likely
            weights[:, -1] += fitted.intercept_[0] - weights @ centre
        return cls(weights, hidden, found)

    def confidence(self, tree: int, x: Floats, missing: float) -> Floats:
        ceiling = min(0.99, self.found[tree] / (self.found[tree] + 1))
        if not ceiling:
            return np.zeros(len(x))
        odds = np.exp((x @ self.weights[tree]).clip(-30, 30))
        precision = odds * missing / self.hidden[tree]
        bent: Floats = precision / (1 + (precision / ceiling) ** SHARPNESS) ** (1 / SHARPNESS)
        return bent
