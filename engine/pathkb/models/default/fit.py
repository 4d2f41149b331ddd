"""Training the default model's parts, each on facts that suit it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import torch

from pathkb.arrays import batches_by, groups, member, text_hash, uniform
from pathkb.dataset.plan import Plan
from pathkb.dataset.store import Dataset
from pathkb.graph.view import as_queries
from pathkb.models.default.features import FEATURES, features
from pathkb.models.default.path_rnn import PathRNN
from pathkb.models.default.pool import TOP, Pooler
from pathkb.models.default.ranker import Lists, fit_ranker
from pathkb.models.default.scorer import DefaultScorer
from pathkb.models.default.training import fit_paths
from pathkb.models.default.vectors import EntityVectors, fit_vectors
from pathkb.models.device import quick_products
from pathkb.parallel import map_here, map_shards
from pathkb.walk.walker import Walker
from pathkb_cypher.progress import track

NEWCOMERS = 0.15  # of the ranker's queries are asked again as if no entity had a vector


def fit_default(plan: Plan, dataset: Dataset, device: torch.device) -> DefaultScorer:
    """The first stage never sees the held-out facts, so the ranker learns what it is worth."""
    parts: list[Callable[[], object]] = [
        partial(fit_paths, dataset, device),
        partial(fit_vectors, plan, device),
    ]
    with quick_products():
        network, vectors = map_here(lambda fit: fit(), parts)
    assert isinstance(network, PathRNN) and isinstance(vectors, EntityVectors)
    pooler = Pooler.on(plan.blind, plan.graph.entities, plan.manifest, network, vectors)
    return DefaultScorer(pooler, fit_ranker(held_out_lists(plan, pooler), plan.manifest.seed))


def held_out_lists(plan: Plan, pooler: Pooler) -> Lists:
    """For held-out queries that have a true answer among their best candidates."""

    def work(shard: tuple[Pooler, Walker, int, pd.DataFrame]) -> Lists:
        pooler, walker, step, answers = shard
        query, sources = pd.factorize(answers["source"].to_numpy())
        pool = pooler.pool(walker, step, sources, (query, answers["target"].to_numpy()))
        true = np.isin(pool.top, pool.asked)
        base = np.where(pool.top >= 0, pool.base[pool.top], -np.inf).astype(np.float32)
        kept = true.any(axis=1)
        return Lists(features(pooler, walker, step, pool)[1][kept], base[kept], true[kept])

    shards = list(_shards(plan, pooler))
    none = Lists(
        np.empty((0, TOP, FEATURES), "f"), np.empty((0, TOP), "f"), np.empty((0, TOP), "?")
    )
    found = track(map_shards(work, shards), "Training the ranker", len(shards))
    return Lists(*map(np.concatenate, zip(none, *found, strict=True)))


def _shards(plan: Plan, pooler: Pooler) -> Iterator[tuple[Pooler, Walker, int, pd.DataFrame]]:
    manifest = plan.manifest
    rate = min(1, manifest.effort.held_out / max(1, 2 * len(plan.held_out)))
    plain = replace(pooler, vectors=EntityVectors.none(manifest.vocabulary.size))
    rates = [(pooler, rate), (plain, rate * NEWCOMERS * bool(len(pooler.vectors.ids)))]
    for fold, facts in groups(plan.held_out, "fold"):
        walker, answers = plan.hiding(fold), as_queries(facts, manifest.vocabulary)
        answers = answers[member(answers["step"].to_numpy(), plan.trie.predicted)]
        luck = uniform(manifest.seed, answers["step"].to_numpy(), text_hash(answers["source"]))
        for asker, share in rates:
            for step, rows in groups(answers[luck < share], "step"):
                yield from ((asker, walker, step, batch) for batch in batches_by(rows, "source"))
