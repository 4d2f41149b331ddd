"""Completing the folds that training never saw, to learn what a score is worth."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from pathkb.arrays import chunks, member, mix, text_hash, uniform
from pathkb.dataset.store import Dataset
from pathkb.graph.view import as_queries
from pathkb.infer.proposals import BATCH, Proposer, degrees_of
from pathkb.models.confidence import Calibration
from pathkb.models.demand import Demand
from pathkb.models.model import Model
from pathkb.models.scorer import RNNScorer
from pathkb.parallel import map_shards
from pathkb.typing import Array, Floats, Ids, Ints
from pathkb.walk.walker import Walker
from pathkb_cypher.progress import track

# For all relations, in each of three strata: sources with a hidden answer, others with an answer,
# and those with none.
QUERIES = 30_000


class _Shard(NamedTuple):
    walker: Walker
    step: int
    sources: Ids
    weight: float  # the sources that each sampled one stands for
    hidden: Array


def calibrate(scorer: RNNScorer, dataset: Dataset, walker: Walker, ids: Ids) -> Model:
    manifest, folds, predicted = dataset.manifest, dataset.folds, scorer.trie.predicted
    held_out = [folds[folds["fold"] == fold] for fold in range(manifest.calibration_folds)]
    blind = walker.hiding(pd.concat(held_out))
    demand = Demand.fit(predicted, (degrees for _, degrees in degrees_of(blind, ids)))
    proposer = Proposer(manifest, scorer, demand)
    each = int(np.clip(QUERIES // len(predicted), 50, 1_500)) // len(held_out)

    facts = as_queries(folds, manifest.vocabulary)
    holders = {step: rows["source"].to_numpy() for step, rows in facts.groupby("step")}

    def shards(hiding: Walker, hidden: pd.DataFrame) -> Iterator[_Shard]:
        for step, sources in proposer.plausible_sources(hiding, ids, predicted.tolist()).items():
            answers = hidden[hidden["step"] == step]
            keys = _keys(answers["source"].to_numpy(), answers["target"].to_numpy())
            lacking = member(sources, answers["source"].to_numpy())
            holding = member(sources, holders[step])
            for stratum in (
                sources[lacking],
                *(sources[~lacking & k] for k in (holding, ~holding)),
            ):
                sample = stratum[
                    np.argsort(uniform(manifest.seed, step, text_hash(stratum)))[:each]
                ]
                for batch in chunks(sample, BATCH):
                    yield _Shard(hiding, step, batch, len(stratum) / len(sample), keys)

    def work(shard: _Shard) -> tuple[Ints, Floats, Array, Floats]:
        found = proposer.propose(shard.walker, shard.step, shard.sources)
        true = member(_keys(found.source, found.target), shard.hidden)
        tree = np.full(len(true), proposer.tree(shard.step))
        return tree, found.features, true, np.full(len(true), shard.weight)

    jobs = [
        shard
        for facts in held_out
        for shard in shards(walker.hiding(facts), as_queries(facts, manifest.vocabulary))
    ]
    results = track(map_shards(work, jobs), "Calibrating", len(jobs))
    tree, x, true, weight = map(np.concatenate, zip(*results, strict=True))

    hidden = (folds["fold"] < len(held_out)).groupby(folds["relation"]).mean() / len(held_out)
    hidden_share = hidden[[manifest.vocabulary.name(step) for step in predicted]].to_numpy()
    shortfall = demand.shortfall(degrees for _, degrees in degrees_of(walker, ids))
    return Model(
        manifest, scorer, demand, Calibration.fit(tree, x, true, weight, hidden_share, shortfall)
    )


def _keys(sources: Ids, targets: Ids) -> Array:
    return mix(text_hash(sources), text_hash(targets))
