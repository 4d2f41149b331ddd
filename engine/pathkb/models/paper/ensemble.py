"""RNN + PRA: the sum of the two models' ranks."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from pathkb.models.paper.pra import PRA
from pathkb.models.paper.rnn import RNN
from pathkb.typing import Array, Floats
from pathkb.walk.routes import Routes

QUANTILES = 1_000


@dataclass(frozen=True, eq=False)
class Ensemble:
    """A rank is read from stored quantiles, so that it does not depend on the other pairs."""

    rnn: RNN
    pra: PRA
    quantiles: Floats  # [2, QUANTILES]: of each model's scores

    @classmethod
    def fit(cls, rnn: RNN, pra: PRA, routes: Routes) -> "Ensemble":
        """`routes` are those of pairs that neither model was trained on."""
        scores = [model.score(routes)[0][routes.joined] for model in (rnn, pra)]
        shares = np.linspace(0, 1, QUANTILES)
        return cls(rnn, pra, np.quantile(scores if len(routes) else [[0], [0]], shares, axis=1).T)

    def score(self, routes: Routes) -> tuple[Floats, Floats]:
        """The log odds of the mean rank. A path has its part of each model's rank."""
        total, share = np.zeros(len(routes.keys)), np.zeros(len(routes))
        scored = [self.rnn.score(routes), self.pra.score(routes)]
        for (score, part), quantiles in zip(scored, self.quantiles, strict=True):
            rank, part = _rank(score, quantiles), part.clip(0)
            total += rank / 2
            share += (
                rank[routes.pair] * part / np.bincount(routes.pair, part)[routes.pair].clip(1e-9)
            )
        return np.where(routes.joined, special.logit(total), -np.inf), share


def _rank(score: Floats, quantiles: Floats) -> Array:
    """Between 0 and 1, and still rising beyond the first and last quantile."""
    knots, first, count = np.unique(quantiles, return_index=True, return_counts=True)
    ranks = (first + (count + 1) / 2) / (QUANTILES + 1)
    beyond = np.arctan(score - score.clip(knots[0], knots[-1])) / (2 * (QUANTILES + 1))
    return np.asarray(np.interp(score, knots, ranks) + beyond)
