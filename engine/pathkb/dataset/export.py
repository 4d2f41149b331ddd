"""From a plan to an export: walk each fold's queries."""

import bisect
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from pathkb.arrays import groups, mix, rank_within, text_hash, uniform
from pathkb.dataset.plan import Plan
from pathkb.dataset.shard import Sampler
from pathkb.dataset.store import Dataset, encode_shard, write_shard
from pathkb.graph.split import FOLDS
from pathkb.graph.view import as_queries
from pathkb.parallel import map_shards
from pathkb.typing import Facts, Ints
from pathkb_cypher.progress import track

GROUP = 16  # consecutive queries of one relation, which share the RNN's work
SHARD = 256


def export(plan: Plan, false: Facts, folder: Path) -> Dataset:
    """`false` are pairs that the user labelled so. They join the sampled false answers."""
    manifest = plan.manifest
    true = pd.concat(
        as_queries(rows, manifest.vocabulary).assign(fold=fold)
        for fold, rows in groups(plan.facts, "fold")
        if fold >= manifest.calibration_folds
    ).sort_values("step", kind="stable")
    answers = _training_queries(plan, true, false)

    def shards() -> Iterator[tuple[Sampler, pd.DataFrame]]:
        for fold, of_fold in groups(answers, "fold"):
            others = true.loc[true["fold"] != fold, ["step", "target"]]
            sampler = Sampler(manifest, plan.trie, plan.graph.entities, plan.hiding(fold), others)
            yield from ((sampler, rows) for _, rows in groups(of_fold, "shard"))

    queries = (answers.groupby("shard")["query"].max() + 1).tolist()
    files = map_shards(lambda shard: encode_shard(shard[0].shard(shard[1])), shards())
    for number, content in enumerate(track(files, "Walking", len(queries))):
        write_shard(folder, number, content)
    dataset = Dataset(folder, manifest, plan.trie, plan.folds, queries)
    dataset.save()
    return dataset


def _training_queries(plan: Plan, answers: pd.DataFrame, false: Facts) -> pd.DataFrame:
    """A row for each labelled answer of a sample of queries, with its `shard` and `query` in it."""
    manifest = plan.manifest
    vocabulary, seed = manifest.vocabulary, manifest.seed
    key = ["fold", "step", "source"]
    queries = answers[key][answers["step"].isin(plan.trie.predicted)].drop_duplicates()
    fold, step = queries["fold"].to_numpy(), queries["step"].to_numpy()
    luck = uniform(seed, fold, step, text_hash(queries["source"]))
    kept = rank_within(step, luck) < _cap(np.bincount(step), manifest.effort.queries)
    # Shuffled in groups, so that any run of queries mixes a few relations.
    place = rank_within(step * (FOLDS + 1) + fold, luck)
    queries = queries.assign(group=mix(seed, step, place // GROUP), place=place)[kept]
    queries = queries.sort_values(["fold", "group", "place"])
    shard, queries["query"] = np.divmod(queries.groupby("fold").cumcount(), SHARD)
    queries["shard"] = queries.groupby([queries["fold"], shard]).ngroup()
    told = queries.merge(as_queries(false, vocabulary), on=["step", "source"])
    return pd.concat([queries.merge(answers, on=key).assign(label=True), told.assign(label=False)])


def _cap(counts: Ints, total: int) -> int:
    """The highest ceiling on the counts that keeps their sum within the total."""
    return max(
        1,
        bisect.bisect(
            range(1, counts.max() + 1), total, key=lambda cap: np.minimum(counts, cap).sum()
        ),
    )
