"""Confidence: the share of edges written at that confidence that are true.

Hide a share h of the known facts, and fit the odds that a proposal is a hidden fact. The other
proposals are those that a real run writes. If m facts are missing for each known one, the missing
ones are among them, m/h times as many as the hidden ones. So their precision is odds * m/h.

Validation facts are not in the graph, so a real run proposes them too. There it is p * m/h.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, sparse, special

from pathkb import defaults
from pathkb.models.scorer import Scores
from pathkb.typing import Array, Floats, Ints

FEATURES, JOINED = 7, 2  # how many, and the place of the one that format 3 added
KNOTS = np.linspace(-10, 4, 29)  # log odds
PRIOR_PROPOSALS = 10  # what a knot's expected rate weighs against the proposals seen there
SHARPNESS = 8  # of the bend by which precision approaches its ceiling


def features(scores: Scores, rows: Ints, answers: Ints, affinity: Floats) -> Floats:
    """For these candidates. The last two arguments are of their sources."""
    share = scores.chance[rows].clip(1e-30, 1)
    candidate = [
        np.log(share / (1.05 - share)),
        np.arcsinh(scores.strength[rows]),
        scores.joined[rows],
    ]
    source = [np.log1p(answers), answers == 0, np.log(affinity + 0.01)]
    return np.stack([*candidate, *source, np.ones(len(share))], axis=1)


@dataclass(frozen=True, eq=False)
class Calibration:
    """Each array has a row for each tree of the model's trie."""

    weights: Floats  # [trees, FEATURES]: the features' log odds
    curve: Floats  # [trees, KNOTS]: the share of hidden facts that was seen at those log odds
    hidden: Floats  # h
    shortfall: Floats  # the least m that the graph shows
    found: Ints  # the hidden facts among the proposals
    counts: Floats | None = None  # [trees, 2, KNOTS]: hidden facts, and all proposals
    outside: Floats | None = None  # the share of the hidden facts that the graph lacks

    @classmethod
    def fit(
        cls, tree: Ints, x: Floats, true: Array, weight: Floats, hidden: Floats, shortfall: Floats
    ) -> "Calibration":
        trees = len(hidden)
        weights = _log_odds(trees, tree, x, true, weight)
        counts = _counts(trees, tree, np.einsum("ij,ij->i", x, weights[tree]), true, weight)
        found = np.bincount(tree[true], minlength=trees)
        return cls(weights, _curve(counts), hidden, shortfall, found, counts)

    @classmethod
    def restore(cls, weights: Floats, **others: Array) -> "Calibration":
        older = weights.shape[1] < FEATURES
        return cls(np.insert(weights, JOINED, 0, axis=1) if older else weights, **others)

    def missing(self, tree: int) -> float:
        """m, where the user gives none."""
        return max(defaults.MISSING, float(self.shortfall[tree]))

    def log_odds(self, tree: int, x: Floats) -> Floats:
        """Orders proposals as their confidence does, also where that levels off."""
        return np.asarray(x @ self.weights[tree])

    def confidence(self, tree: int, x: Floats, missing: float | None) -> Floats:
        return self._at(tree, self.log_odds(tree, x), missing)

    def bands(self, tree: int, missing: float | None) -> list[list[float]]:
        """For each tenth of confidence: the edges that a real run would write with the held-out
        facts hidden, the sum of their confidences, and how many of them those facts imply true."""
        if self.counts is None or not self.found[tree]:  # None before format 3
            return []
        (hits, seen), confidence = self.counts[tree], self._at(tree, KNOTS, missing)
        true = hits * (missing or self.missing(tree)) / self.hidden[tree]
        edges = seen - hits * (1 - self._outside(tree))
        columns = (edges, edges * confidence, true)
        sums = [np.bincount((confidence * 10).astype(int), column, 10) for column in columns]
        return [[round(value, 2) for value in band] for band in np.transpose(sums).tolist()]

    def _outside(self, tree: int) -> float:
        return 0 if self.outside is None else float(self.outside[tree])

    def _at(self, tree: int, log_odds: Floats, missing: float | None) -> Floats:
        ceiling = min(0.99, self.found[tree] / (self.found[tree] + 1))
        if not ceiling:
            return np.zeros(len(log_odds))
        odds = np.exp(np.interp(log_odds, KNOTS, special.logit(self.curve[tree])))
        odds /= 1 + odds * self._outside(tree)
        precision = np.minimum(odds * (missing or self.missing(tree)) / self.hidden[tree], 10)
        bent: Floats = precision / (1 + (precision / ceiling) ** SHARPNESS) ** (1 / SHARPNESS)
        return bent


def _log_odds(trees: int, tree: Ints, x: Floats, true: Array, weight: Floats) -> Floats:
    """Logistic regression with shared weights, from which each relation may depart."""
    from sklearn.linear_model import LogisticRegression  # slow to import, and only for training

    if true.all() or not true.any():
        return np.tile(np.eye(FEATURES)[0], (trees, 1))
    centre = np.append(x[:, :-1].mean(axis=0), 0)
    columns = (tree[:, None] * FEATURES + np.arange(FEATURES)).ravel()
    own = ((x - centre).ravel(), columns, np.arange(0, x.size + 1, FEATURES))
    design = sparse.hstack([x - centre, sparse.csr_array(own, (len(x), trees * FEATURES))], "csr")
    fitted = LogisticRegression(solver="newton-cg").fit(design, true, weight)
    shared, departures = np.split(fitted.coef_[0], [FEATURES])
    weights: Floats = shared + departures.reshape(trees, FEATURES)
    weights[:, 0] = weights[:, 0].clip(0.01)  # a higher score is never less likely
    weights[:, -1] += fitted.intercept_[0] - weights @ centre
    return weights


def _counts(trees: int, tree: Ints, log_odds: Floats, true: Array, weight: Floats) -> Floats:
    """The true odds level off where a line would go on rising, so count them along the line."""
    place = np.interp(log_odds, KNOTS, np.arange(len(KNOTS))).clip(max=len(KNOTS) - 1.001)
    below, part = tree * len(KNOTS) + place.astype(int), place % 1

    def at_knots(amount: Array) -> Array:
        cells, parts = np.append(below, below + 1), np.append(amount * (1 - part), amount * part)
        return np.bincount(cells, parts, trees * len(KNOTS)).reshape(trees, -1)

    return np.stack([at_knots(weight * true), at_knots(weight)], axis=1)


def _curve(counts: Floats) -> Floats:
    """A relation with few proposals leans on all relations, and those on the line, up to evens."""

    def rising(hits: Array, seen: Array, expected: Floats) -> Floats:
        rate = (hits + PRIOR_PROPOSALS * expected) / (seen + PRIOR_PROPOSALS)
        return np.asarray(optimize.isotonic_regression(rate, weights=seen + 1).x)

    hits, seen = counts.sum(axis=0)
    pooled = rising(hits, seen, special.expit(KNOTS.clip(max=0)))
    return np.array([rising(hits, seen, pooled) for hits, seen in counts])
