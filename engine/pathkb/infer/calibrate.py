"""Completing the folds that training never saw, to learn what a score is worth."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from pathkb.arrays import BATCH, chunks, groups, member, mix, text_hash, uniform
from pathkb.dataset.plan import Plan
from pathkb.graph.edges import among
from pathkb.graph.view import as_queries
from pathkb.infer.proposals import Proposer
from pathkb.models.confidence import FEATURES, Calibration
from pathkb.models.scorer import Scorer
from pathkb.parallel import map_shards
from pathkb.typing import Array, Floats, Ids, Ints
from pathkb.walk.walker import Walker
from pathkb_cypher.progress import track


class _Shard(NamedTuple):
    walker: Walker
    step: int
    sources: Ids
    weight: float  # the sources that each sampled one stands for
    hidden: Array


def calibrate(scorer: Scorer, plan: Plan) -> Calibration:
    manifest, folds, predicted = plan.manifest, plan.folds, scorer.trie.predicted
    held_out, everyone = folds["fold"] < manifest.calibration_folds, plan.graph.entities
    shortfall = plan.demand.shortfall(degrees for _, degrees in plan.walker.all_degrees(everyone))
    proposer = Proposer(scorer, plan.demand)

    def work(shard: _Shard) -> tuple[Ints, Floats, Array, Floats]:
        found = proposer.propose(shard.walker, shard.step, shard.sources)
        true = member(_keys(found.source, found.target), shard.hidden)
        tree = np.full(len(true), proposer.tree(shard.step))
        return tree, found.features, true, np.full(len(true), shard.weight)

    shards = [
        shard
        for fold in range(manifest.calibration_folds)
        for shard in _shards(proposer, plan, fold)
    ]
    results = track(map_shards(work, shards), "Calibrating", len(shards))
    none = (np.empty(0, int), np.empty((0, FEATURES)), np.empty(0, bool), np.empty(0))
    tree, x, true, weight = map(np.concatenate, zip(none, *results, strict=True))
    in_a_fold = held_out.groupby(folds["relation"]).mean() / manifest.calibration_folds
    relations = [manifest.vocabulary.name(step) for step in predicted]
    fitted = Calibration.fit(tree, x, true, weight, in_a_fold[relations].to_numpy(), shortfall)
    return replace(fitted, outside=_outside(plan).reindex(relations, fill_value=0).to_numpy(float))


def _outside(plan: Plan) -> "pd.Series[float]":
    """For each relation, the share of its held-out facts that were given, and are not walked."""
    held_out = plan.held_out
    present = plan.graph.edges(plan.graph.find(held_out))
    return held_out.assign(absent=~among(held_out, present)).groupby("relation")["absent"].mean()


def _shards(proposer: Proposer, plan: Plan, fold: int) -> Iterator[_Shard]:
    """A sample of the queries that a completion would ask with this fold hidden, in three strata:
    sources with a hidden answer, others with an answer, and those with none."""
    manifest, folds, entities = plan.manifest, plan.folds, plan.graph.entities
    steps, queries = proposer.scorer.trie.predicted.tolist(), manifest.effort.held_out
    each = int(np.clip(queries // len(steps), 15, queries // 20)) // manifest.calibration_folds
    hiding, hidden = (
        plan.hiding(fold),
        as_queries(folds[folds["fold"] == fold], manifest.vocabulary),
    )
    known = dict(groups(as_queries(folds, manifest.vocabulary), "step"))
    for step, sources in proposer.sources(hiding, entities, steps).items():
        answers = hidden[hidden["step"] == step]
        keys = _keys(answers["source"].to_numpy(), answers["target"].to_numpy())
        lacking = member(sources, entities.codes(answers["source"]))
        holding = member(sources, entities.codes(known[step]["source"]))
        for stratum in (sources[lacking], sources[holding & ~lacking], sources[~holding]):
            order = np.argsort(uniform(manifest.seed, step, entities.hashes[stratum]))
            for batch in chunks(entities.ids(stratum[order[:each]]), BATCH):
                yield _Shard(hiding, step, batch, max(1, len(stratum) / each), keys)


def _keys(sources: Ids, targets: Ids) -> Array:
    return mix(text_hash(sources), text_hash(targets))
