"""From a graph to an export: cut folds, find path types, and walk each fold's queries."""

import bisect
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from pathkb.arrays import groups, mix, rank_within, text_hash, uniform
from pathkb.dataset.manifest import Manifest
from pathkb.dataset.shard import Sampler
from pathkb.dataset.store import Dataset, write_shard
from pathkb.graph.edges import fingerprint
from pathkb.graph.split import FOLDS, assign_folds
from pathkb.graph.survey import Graph
from pathkb.graph.view import as_queries
from pathkb.parallel import map_shards
from pathkb.typing import Facts, Ints
from pathkb.walk.discover import LONGEST, SHORT, discover, sample_facts
from pathkb.walk.paths import Bounds
from pathkb.walk.walker import Walker
from pathkb_cypher.errors import PathkbError
from pathkb_cypher.progress import track

# Budgets for the whole job, shared among its relations.
DISCOVERY_FACTS = 50_000
PATH_TYPES = 150_000
QUERIES = 300_000
CALIBRATION_FACTS = 300  # smaller jobs hold out up to three folds to get this many

GROUP = 16  # consecutive queries of one relation, which share one pass of the RNN
SHARD = 256


def export(
    graph: Graph,
    walker: Walker,
    relations: Sequence[str],
    valid: Facts,
    size: dict[str, int],
    seed: int,
    folder: Path,
) -> Dataset:
    folds = assign_folds(graph, relations, valid, seed)
    facts = folds[folds["relation"].isin(relations)]
    held_out = min(3, -(-CALIBRATION_FACTS * FOLDS // len(facts)))
    facts = facts[facts["fold"] >= held_out]
    bounds = Bounds(SHORT if graph.mean_degree > 10 else LONGEST)

    sample = sample_facts(facts, np.clip(DISCOVERY_FACTS // len(relations), 50, 1_000), seed)
    types = np.clip(PATH_TYPES // (2 * len(relations)), 100, 500)
    trie = discover(walker, folds, sample, bounds, types, seed)
    if not len(trie):
        raise PathkbError(
            f"There is too little to learn from: no other path joins the two ends of the "
            f"{sum(graph.relations[relation] for relation in relations):,} known facts. "
            "Load more facts that share entities."
        )
    hidden = _training_queries(facts, walker, trie.predicted, seed)
    sampler = Sampler(trie, bounds, graph.entities, seed)

    def shards() -> Iterator[tuple[int, Walker, pd.DataFrame]]:
        for fold, of_fold in groups(hidden, "fold"):
            hiding = walker.hiding(folds[folds["fold"] == fold])
            for number, rows in groups(of_fold, "shard"):
                yield number, hiding, rows

    def work(shard: tuple[int, Walker, pd.DataFrame]) -> int:
        number, hiding, rows = shard
        write_shard(folder, number, sampler.shard(hiding, rows))
        return int(rows["query"].max()) + 1

    queries = list(track(map_shards(work, shards()), "Walking", hidden["shard"].nunique()))
    manifest = Manifest(
        relations=tuple(relations),
        fingerprint=graph.fingerprint,
        size=size,
        valid=fingerprint([valid]),
        hidden=len(graph.hidden),
        calibration_folds=held_out,
        seed=seed,
        bounds=bounds,
        vocabulary=walker.view.vocabulary,
    )
    dataset = Dataset(folder, manifest, trie, folds, queries)
    dataset.save()
    return dataset


def _training_queries(facts: Facts, walker: Walker, predicted: Ints, seed: int) -> pd.DataFrame:
    """A row for each hidden answer of a sample of queries, with its `shard` and `query` in it."""
    vocabulary = walker.view.vocabulary
    answers = pd.concat(
        as_queries(rows, vocabulary).assign(fold=fold) for fold, rows in facts.groupby("fold")
    )
    key = ["fold", "step", "source"]
    queries = answers[key][answers["step"].isin(predicted)].drop_duplicates()
    fold, step = queries["fold"].to_numpy(), queries["step"].to_numpy()
    luck = uniform(seed, fold, step, text_hash(queries["source"]))
    kept = rank_within(step, luck) < _cap(np.bincount(step), QUERIES)
    # Shuffled in groups, so that any run of queries mixes a few relations.
    place = rank_within(step * FOLDS + fold, luck)
    queries = queries.assign(group=mix(seed, step, place // GROUP), place=place)[kept]
    queries = queries.sort_values(["fold", "group", "place"])
    shard, queries["query"] = np.divmod(queries.groupby("fold").cumcount(), SHARD)
    queries["shard"] = queries.groupby([queries["fold"], shard]).ngroup()
    return queries.merge(answers, on=key)


def _cap(counts: Ints, total: int) -> int:
    """The highest ceiling on the counts that keeps their sum within the total."""
    return max(
        1,
        bisect.bisect(
            range(1, counts.max() + 1), total, key=lambda cap: np.minimum(counts, cap).sum()
        ),
    )
