"""The paper's RNN. For a target relation δ and a path r1 … rn:

    h1 = v(r1)        hi = sigmoid(W [h(i-1); v(ri); 1])
    P(fact) = sigmoid(max over the pair's paths of hn · v(δ))

`add` is the same with W fixed at [I I 0]. Zero-shot learns W alone, from other relations.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from scipy import special
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from pathkb.arrays import chunks, pair_key
from pathkb.models.adagrad import Table
from pathkb.parallel import stop_if_abandoned
from pathkb.typing import Array, Floats, Ints
from pathkb.walk.routes import Routes

FEWEST_BATCHES = 30  # in a pass; few pairs get smaller batches
HALF_LIFE = 0.4  # of the rate, as a share of the passes
ROWS = 100_000  # scored at a time


class Prefixes(NamedTuple):
    """Path types as a trie, so that the RNN reads each distinct prefix once."""

    steps: Tensor  # those that occur
    levels: list[tuple[Tensor, Tensor]]  # for each prefix of a length: its parent and its last step
    end: Tensor  # each path's place among all prefixes

    @classmethod
    def of(cls, paths: Ints) -> "Prefixes":
        local, steps = pd.factorize(paths.clip(0).ravel())
        node, end = np.zeros((2, len(paths)), np.int64)
        levels, count = [], 0
        for column, step in zip(paths.T, local.reshape(paths.shape).T, strict=True):
            rows = np.flatnonzero(column >= 0)
            node[rows], keys = pd.factorize(pair_key(node[rows], step[rows]))
            end[rows] = count + node[rows]
            levels.append((torch.from_numpy(keys >> 32), torch.from_numpy(keys & 0xFFFFFFFF)))
            count += len(keys)
        return cls(torch.from_numpy(steps).long(), levels, torch.from_numpy(end))


def path_scores(prefixes: Prefixes, vectors: Tensor, matrix: Tensor, target: Tensor) -> Tensor:
    """hn · v(δ) for each path. `vectors` are those of `prefixes.steps`."""
    d = len(target)
    entering = torch.addmm(matrix[:, -1], vectors, matrix[:, d:-1].T)  # [steps, d]
    h = vectors.index_select(0, prefixes.levels[0][1])
    scores = [h @ target]
    for parent, step in prefixes.levels[1:]:
        carried = (h @ matrix[:, :d].T).index_select(0, parent)  # [prefixes of this length, d]
        h = carried.add_(entering.index_select(0, step)).sigmoid_()
        scores.append(h @ target)
    return torch.cat(scores).index_select(0, prefixes.end)


def best_rows(pair: Ints, score: Floats) -> Ints:
    """The first of the best rows, for each pair that has rows."""
    starts = np.flatnonzero(np.diff(pair, prepend=-1))
    best = np.maximum.reduceat(score, starts).repeat(np.diff(starts, append=len(pair)))
    rows = np.flatnonzero(score == best)
    return rows[np.diff(pair[rows], prepend=-1) > 0]


@dataclass(frozen=True, eq=False)
class RNN:
    vectors: Floats  # v, for each step
    matrix: Floats  # W
    target: Floats  # v(δ)

    def score(self, routes: Routes) -> tuple[Floats, Floats]:
        """Only the best path has a share: the probability that it gives."""
        # In double precision, so that a type's score is the same in any batch.
        matrix, target = (torch.tensor(x, dtype=torch.float64) for x in (self.matrix, self.target))
        scores = [np.empty(0)]
        for prefixes in map(Prefixes.of, chunks(routes.steps, ROWS)):
            vectors = torch.tensor(self.vectors[prefixes.steps.numpy()], dtype=torch.float64)
            scores.append(path_scores(prefixes, vectors, matrix, target).numpy())
        score = np.concatenate(scores, dtype=np.float32)
        best = best_rows(routes.pair, score)
        total, share = np.full(len(routes.keys), -np.inf), np.zeros(len(routes))
        total[routes.pair[best]], share[best] = score[best], special.expit(score[best])
        return total, share


class Lesson(NamedTuple):
    """Pairs of one target relation."""

    step: int
    routes: Routes
    label: Array


def random_matrix(dimension: int, seed: int) -> Floats:
    shape = (dimension, 2 * dimension + 1)
    return np.random.default_rng(seed).standard_normal(shape, "f") / np.float32(dimension**0.5)


def addition(dimension: int) -> Floats:
    return np.hstack([np.eye(dimension), np.eye(dimension), np.zeros((dimension, 1))], dtype="f")


def fit_rnn(
    lessons: Sequence[Lesson],
    start: tuple[Floats, Floats],
    frozen: str | None,
    settings: Mapping[str, Any],
    seed: int,
) -> tuple[Floats, Floats]:
    """The vectors and the matrix, from their `start`; "vectors" or "matrix" may be `frozen`.

    It maximises a batch's log-likelihood, less an L2 penalty on the weights that it used, by
    AdaGrad. Only each pair's best path gets gradient.
    """
    random = np.random.default_rng(seed)
    batches = [b for lesson in lessons for b in _batches(lesson, settings["batch_size"], random)]
    vectors, matrix = (Table(torch.tensor(values)) for values in start)
    whole = torch.arange(len(matrix.values))
    for epoch in range(settings["epochs"]):
        rate = settings["rate"] * 0.5 ** int(epoch / (HALF_LIFE * settings["epochs"]))
        for number in random.permutation(len(batches)):
            stop_if_abandoned()
            (step, routes, label), prefixes = batches[number]
            now = (vectors.values[prefixes.steps], matrix.values, vectors.values[step])
            best = best_rows(routes.pair, path_scores(prefixes, *now).numpy())
            prefixes = Prefixes.of(routes.steps[best])
            used, place = map(
                torch.from_numpy, np.unique([*prefixes.steps.tolist(), step], return_inverse=True)
            )
            v, w = vectors.rows(used), matrix.rows(whole)
            v.requires_grad_(frozen != "vectors")
            w.requires_grad_(frozen != "matrix")
            score = path_scores(prefixes, v.index_select(0, place[:-1]), w, v[place[-1]])
            true = torch.tensor(label[routes.pair[best]], dtype=torch.float32)
            loss = binary_cross_entropy_with_logits(score, true, reduction="sum")
            torch.autograd.backward(loss + settings["l2"] * (v.square().sum() + w.square().sum()))
            vectors.update(used, v, rate)
            matrix.update(whole, w, rate)
    return vectors.values.numpy(), matrix.values.numpy()


def _batches(
    lesson: Lesson, size: int, random: np.random.Generator
) -> list[tuple[Lesson, Prefixes]]:
    count = max(FEWEST_BATCHES, -(-int(lesson.routes.joined.sum()) // size))
    batch = (random.permutation(len(lesson.label)) % count)[lesson.routes.pair]
    order = np.argsort(batch, kind="stable")
    parts = np.split(order, np.flatnonzero(np.diff(batch[order])) + 1)
    taken = [lesson.routes.take(rows) for rows in parts if len(rows)]
    return [(lesson._replace(routes=routes), Prefixes.of(routes.steps)) for routes in taken]
