"""Fitting the path model to an export."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.utils import parametrize

from pathkb.arrays import offsets
from pathkb.dataset.store import Dataset
from pathkb.models.adagrad import Table
from pathkb.models.default.path_rnn import PRESENCE, UNITS, PathRNN, degree_features, distinct_types
from pathkb.models.default.schedule import pace, seeded
from pathkb.models.default.words import Words
from pathkb.parallel import map_here
from pathkb.typing import Array, Floats, Ints, Sparse
from pathkb.walk.trie import ANY
from pathkb_cypher.progress import track

EPOCHS, MOST_EPOCHS = 3, 5  # more for an export that is below its budget of queries
FEWEST_STEPS = 300  # a small export gets smaller batches
LARGEST_BATCH, SMALLEST_BATCH = 128, 16  # queries
RNN_RATE, TABLE_RATE, PRIOR_RATE = 0.01, 0.3, 0.1


class Batch(NamedTuple):
    """The scores are linear in the weights, so each matrix has a row for each candidate."""

    keys: Ints  # of `distinct_types`
    paths: list[Sparse]  # for a, b and c: a column for each key
    trees: Ints
    degrees: Sparse  # a column for each of the trees' weights in the prior
    query: Ints
    label: Array
    weight: Floats  # how many entities a sampled false answer stands for


def fit_paths(dataset: Dataset, device: torch.device) -> PathRNN:
    seed, vocabulary = dataset.manifest.seed, dataset.manifest.vocabulary
    with seeded(seed):
        model = PathRNN(dataset.trie, vocabulary.size)
    model.step.weight.data[1 + 2 * len(vocabulary.relations) :] = 0  # a rare phrase adds no noise
    parametrize.register_parametrization(model.step, "weight", Words(vocabulary, UNITS))
    model.to(device)
    network = [weight for weight in model.parameters() if weight.requires_grad]
    adam, table, prior = torch.optim.Adam(network), Table(model.table), Table(model.prior)
    queries = sum(dataset.queries)
    size = int(np.clip(queries * EPOCHS // FEWEST_STEPS, SMALLEST_BATCH, LARGEST_BATCH))
    epochs = int(np.clip(EPOCHS * dataset.manifest.effort.queries // queries, EPOCHS, MOST_EPOCHS))
    steps = epochs * sum(-(-queries // size) for queries in dataset.queries)
    for step, batch in enumerate(track(_batches(dataset, size, epochs, seed), "Training", steps)):
        types, place = map(model.tensor, np.unique(batch.keys >> 32, return_inverse=True))
        trees = model.tensor(batch.trees)
        corrections, priors = table.rows(types), prior.rows(trees)
        model.zero_grad()
        _backward(batch, model.read(batch.keys) + corrections.index_select(0, place), priors)
        torch.nn.utils.clip_grad_norm_(network, 1.0)

        adam.param_groups[0]["lr"] = RNN_RATE * pace(step, steps)
        adam.step()
        table.update(types, corrections, TABLE_RATE * pace(step, steps))
        prior.update(trees, priors, PRIOR_RATE * pace(step, steps))
    parametrize.remove_parametrizations(model.step, "weight")
    return model.cpu()


def _backward(batch: Batch, weights: Tensor, priors: Tensor) -> None:
    """SciPy does the sparse products, several times as fast as Torch on a CPU."""
    terms = zip(batch.paths, weights.numpy(force=True).T, strict=True)
    total = sum(matrix @ column for matrix, column in terms)
    score = torch.tensor(total + batch.degrees @ priors.numpy(force=True).ravel())
    slope = torch.autograd.grad(_loss(batch, score.requires_grad_()), score)[0].numpy()
    gradients = np.stack([slope @ matrix for matrix in batch.paths], axis=1), slope @ batch.degrees
    outputs = [weights, priors.view(-1)]
    torch.autograd.backward(outputs, [weights.new_tensor(gradient) for gradient in gradients])


def _loss(batch: Batch, score: Tensor) -> Tensor:
    """Softmax of each true answer against its query's false ones."""
    query, true = torch.tensor(batch.query), torch.tensor(batch.label)
    false = (score + torch.tensor(np.log(batch.weight))).masked_fill(true, -1e4)
    empty = score.new_zeros(batch.query[-1] + 1)  # [queries]
    top = empty.scatter_reduce(0, query, false.detach(), "amax", include_self=False)
    rest = top + empty.index_add(0, query, (false - top[query]).exp()).log()
    losses = torch.nn.functional.softplus(rest[query[true]] - score[true])
    answers = np.bincount(batch.query, batch.label)[batch.query[batch.label]]
    return (losses * torch.tensor(answers.astype(np.float32) ** -0.5)).sum() / len(empty)


def _batches(dataset: Dataset, size: int, epochs: int, seed: int) -> Iterator[Batch]:
    def read(number: int) -> list[Batch]:
        shard = dataset.shard(number)
        cuts = np.searchsorted(shard["query"], np.arange(0, dataset.queries[number] + size, size))
        return [_batch(dataset, shard[start:end]) for start, end in pairwise(cuts)]

    random = np.random.default_rng(seed)
    order = np.concatenate([random.permutation(len(dataset.queries)) for _ in range(epochs)])
    for batches in map_here(read, order):
        yield from batches


def _batch(dataset: Dataset, rows: pa.Table) -> Batch:
    vocabulary = dataset.manifest.vocabulary
    relation = pc.index_in(rows["relation"], pa.array(vocabulary.relations)).to_numpy()
    predicted = 2 * relation + rows["inverse"].to_numpy()
    trees, tree = np.unique(dataset.trie.tree(predicted), return_inverse=True)
    query, label, weight = (np.array(rows[name]) for name in ("query", "label", "weight"))

    starts, types, probability, backward, *step = _unnest(rows["paths"])
    taken = step[0] if step else np.full(len(types), ANY)  # format 1 did not keep it
    opened = np.flatnonzero(taken != ANY)
    column, keys = distinct_types(types, opened, taken[opened])
    values = (np.sqrt(probability), np.sqrt(backward), np.full_like(backward, PRESENCE))
    layout, shape = (column.astype(np.int32), starts), (len(rows), len(keys))
    paths = [sparse.csr_array((value, *layout), shape) for value in values]

    starts, steps, degree = _unnest(rows["degrees"])
    columns = (steps + np.repeat(tree, np.diff(starts)) * vocabulary.size).astype(np.int32)
    degrees = sparse.csr_array((degree, columns, starts), (len(rows), len(trees) * vocabulary.size))
    query = (query - query[0]).astype(np.int64)
    return Batch(keys, paths, trees, degree_features(degrees), query, label, weight)


def _unnest(lists: pa.ChunkedArray) -> list[Array]:
    starts = offsets(pc.list_value_length(lists).to_numpy()).astype(np.int32)
    return [starts, *(field.to_numpy() for field in pc.list_flatten(lists).flatten())]
