"""The second stage: a small network that corrects the scores of a query's best candidates."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from pathkb.models.default.schedule import pace, seeded
from pathkb.typing import Array, Floats

EPOCHS, BATCH, RATE, DECAY = 5, 32, 0.01, 0.05


class Lists(NamedTuple):
    """Each has a row for each query, and a column for each of its best candidates."""

    features: Floats
    base: Floats  # the first stage's score, or -inf where a query has fewer candidates
    true: Array


class Ranker(nn.Module):
    """Until it is fitted, it corrects nothing."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.mean = nn.Parameter(torch.zeros(features), requires_grad=False)
        self.spread = nn.Parameter(torch.ones(features), requires_grad=False)
        self.hidden = nn.Sequential(
            nn.Linear(features, 64), nn.ReLU(), nn.Linear(64, 32), nn.ReLU()
        )
        self.deep = nn.Parameter(torch.zeros(32))
        self.skip = nn.Parameter(torch.zeros(features))

    def forward(self, features: Tensor) -> Tensor:
        x = ((features - self.mean) / self.spread).clamp(-5, 5)
        return self.hidden(x) @ self.deep + x @ self.skip  # type: ignore[no-any-return]

    def corrections(self, features: Floats) -> Floats:
        with torch.no_grad():
            return self.forward(torch.from_numpy(features)).numpy()


def fit_ranker(lists: Lists, seed: int) -> Ranker:
    with seeded(seed):
        ranker = Ranker(lists.features.shape[2])
    if not len(lists.true):
        return ranker
    features, base, true = map(torch.from_numpy, lists)
    sample = features[:: 1 + len(base) // 2_000][base[:: 1 + len(base) // 2_000].isfinite()]
    ranker.mean.copy_(sample.mean(dim=0))
    ranker.spread.copy_(sample.std(dim=0, correction=0).clamp(min=0.01))
    random = np.random.default_rng(seed)
    order = np.concatenate([random.permutation(len(base)) for _ in range(EPOCHS)])
    batches = torch.from_numpy(order).split(BATCH)  # type: ignore[no-untyped-call]
    weights = [weight for weight in ranker.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(weights, weight_decay=DECAY)
    for number, rows in enumerate(batches):
        optimiser.zero_grad()
        torch.autograd.backward(_loss(base[rows] + ranker(features[rows]), true[rows]))
        optimiser.param_groups[0]["lr"] = RATE * pace(number, len(batches))
        optimiser.step()
    return ranker


def _loss(score: Tensor, true: Tensor) -> Tensor:
    """Softmax of each true answer against its query's false ones, as for the path model."""
    score = score.clamp(min=-1e4)
    rest = score.masked_fill(true, -1e4).logsumexp(dim=1, keepdim=True)
    losses = (nn.functional.softplus(rest - score) * true).sum(dim=1)
    return (losses / true.sum(dim=1).sqrt()).mean()
