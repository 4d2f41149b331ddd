"""Fitting the path model to an export."""

import contextlib
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from torch import Tensor

from pathkb.dataset.store import Dataset
from pathkb.models.path_rnn import PathRNN, degree_features, path_features
from pathkb.parallel import map_shards
from pathkb.typing import Array, Floats, Ints
from pathkb_cypher.errors import PathkbError
from pathkb_cypher.progress import track

EPOCHS = 3
FEWEST_STEPS = 300  # a small export gets smaller batches, and then more epochs
LARGEST_BATCH, SMALLEST_BATCH = 128, 16  # queries


class Terms(NamedTuple):
    """A sparse sum for each candidate: of weights[row] · features, over the terms it owns."""

    owner: Ints
    row: Ints
    features: Floats


class Batch(NamedTuple):
    trees: Ints
    tree: Ints  # of each candidate, as a position in `trees`
    query: Ints
    label: Array
    weight: Floats  # how many entities a sampled false answer stands for
    paths: Terms
    degrees: Terms


def choose_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    gpus = ["cuda", *(f"cuda:{i}" for i in range(torch.cuda.device_count()))]
    available = ["cpu", *(gpus if torch.cuda.is_available() else [])]
    if name not in available:
        raise PathkbError(
            f"There is no device '{name}' here. Choose auto or {', '.join(available)}."
        )
    return torch.device(name)


def fit(dataset: Dataset, seed: int, device: torch.device) -> PathRNN:
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        model = PathRNN(dataset.trie, dataset.manifest.vocabulary.size).to(device)
    sparse = [model.table.weight, model.prior.weight]
    dense = [weight for weight in model.parameters() if all(weight is not s for s in sparse)]
    optimisers = [
        torch.optim.Adam(dense, 0.01),
        torch.optim.Adagrad([{"params": sparse[0], "lr": 0.3}, {"params": sparse[1], "lr": 0.1}]),
    ]
    size = int(
        np.clip(sum(dataset.queries) * EPOCHS // FEWEST_STEPS, SMALLEST_BATCH, LARGEST_BATCH)
    )
    steps_an_epoch = sum(-(-queries // size) for queries in dataset.queries)
    epochs = max(EPOCHS, min(10, FEWEST_STEPS // steps_an_epoch))
    steps = epochs * steps_an_epoch
    rates = [  # constant, then falling to zero over the second half
        torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min(1, 2 - 2 * step / steps))
        for optimiser in optimisers
    ]
    unchecked = torch.sparse.check_sparse_tensor_invariants(False)  # type: ignore[no-untyped-call]
    with unchecked, _one_thread():
        for batch in track(_batches(dataset, size, epochs, seed), "Training", steps):
            model.zero_grad()
            torch.autograd.backward(_loss(model, batch))
            torch.nn.utils.clip_grad_norm_(dense, 1.0)
            for optimiser, rate in zip(optimisers, rates, strict=True):
                optimiser.step()
                rate.step()
    return model.cpu()


def _loss(model: PathRNN, batch: Batch) -> Tensor:
    """Softmax of each true answer against its query's false ones."""

    def total(weights: Tensor, terms: Terms, shift: Ints) -> Tensor:
        rows = weights.index_select(0, model.tensor(terms.row + shift[batch.tree][terms.owner]))
        values = (rows * model.tensor(terms.features)).sum(dim=1)
        return values.new_zeros(len(batch.query)).index_add(0, model.tensor(terms.owner), values)

    weights, shift = model.path_weights(batch.trees)
    prior_shift = np.arange(len(batch.trees)) * model.steps
    score = total(weights, batch.paths, shift)  # [candidates]
    score = score + total(model.prior_weights(batch.trees), batch.degrees, prior_shift)

    query, true = model.tensor(batch.query), model.tensor(batch.label)
    false = (score + model.tensor(np.log(batch.weight))).masked_fill(true, -1e4)
    empty = score.new_zeros(batch.query[-1] + 1)  # [queries]
    top = empty.scatter_reduce(0, query, false.detach(), "amax", include_self=False)
    rest = top + empty.index_add(0, query, (false - top[query]).exp()).log()
    losses = torch.nn.functional.softplus(rest[query[true]] - score[true])
    answers = np.bincount(batch.query, batch.label)[batch.query[batch.label]]
    return (losses * model.tensor(answers.astype(np.float32) ** -0.5)).sum() / len(empty)


def _batches(dataset: Dataset, size: int, epochs: int, seed: int) -> Iterator[Batch]:
    def read(number: int) -> list[Batch]:
        shard = dataset.shard(number)
        cuts = np.searchsorted(shard["query"], np.arange(0, dataset.queries[number] + size, size))
        return [_batch(dataset, shard[start:end]) for start, end in pairwise(cuts)]

    random = np.random.default_rng(seed)
    order = np.concatenate([random.permutation(len(dataset.queries)) for _ in range(epochs)])
    for batches in map_shards(read, order):
        yield from batches


def _batch(dataset: Dataset, rows: pa.Table) -> Batch:
    relations = pa.array(dataset.manifest.vocabulary.relations)
    step = 2 * pc.index_in(rows["relation"], relations).to_numpy() + rows["inverse"].to_numpy()
    trees, tree = np.unique(dataset.trie.tree(step), return_inverse=True)
    query, label, weight = (np.array(rows[name]) for name in ("query", "label", "weight"))
    owner, types, probability, backward = _unnest(rows["paths"])
    paths = Terms(owner, types, path_features(probability, backward))
    owner, steps, degree = _unnest(rows["degrees"])
    degrees = Terms(owner, steps, degree_features(degree))
    return Batch(trees, tree, (query - query[0]).astype(np.int64), label, weight, paths, degrees)


def _unnest(lists: pa.ChunkedArray) -> list[Array]:
    fields = pc.list_flatten(lists).flatten()
    return [np.array(pc.list_parent_indices(lists)), *(field.to_numpy() for field in fields)]


@contextlib.contextmanager
def _one_thread() -> Iterator[None]:
    """The tensors are small, so other cores do better to read shards. And the order of each sum
    stays the same on any machine."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
