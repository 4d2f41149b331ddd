"""Filtered ranks of test facts, from both ends, among all entities."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pathkb.arrays import groups
from pathkb.dataset.manifest import Manifest
from pathkb.graph.edges import concat
from pathkb.graph.view import as_queries
from pathkb.models.scorer import Scorer
from pathkb.parallel import map_shards
from pathkb.typing import Facts, Floats, Ids
from pathkb.walk.walker import Walker
from pathkb_cypher.progress import track

BATCH = 128
EXCLUDED = -1e30  # by its label: last, though not filtered out
CELLS = 10_000_000  # bounds the matrix of queries x entities


def rank(
    scorer: Scorer, manifest: Manifest, walker: Walker, ids: Ids, test: Facts, known: Facts
) -> Floats:
    """Two ranks for each test fact, in no order; infinite where the graph lacks one of its terms.

    Other answers in the graph, in `test` and in `known` are filtered out. Ties get their mean rank.
    """
    vocabulary = walker.view.vocabulary
    _, entities = walker.locate(ids)  # from here on, a code is a position in `ids`

    def coded(facts: Facts) -> pd.DataFrame:
        rows = as_queries(facts, vocabulary)
        rows = rows.assign(
            **{end: entities.codes(rows[end].to_numpy()) for end in ("source", "target")}
        )
        return rows[(rows["source"] >= 0) & (rows["target"] >= 0)]

    asked, true = coded(test), coded(concat([test, known, walker.view.hidden]))

    def shards() -> Iterator[tuple[int, pd.DataFrame]]:
        size = int(np.clip(CELLS // len(ids), 1, BATCH))
        for step, rows in groups(asked, "step"):
            for _, batch in rows.groupby(pd.factorize(rows["source"])[0] // size):
                yield step, batch

    def work(shard: tuple[int, pd.DataFrame]) -> Floats:
        step, rows = shard
        query, sources = pd.factorize(rows["source"].to_numpy())
        steps = np.full(len(sources), step)
        scores = np.zeros((len(sources), len(ids)))
        if step in scorer.trie.predicted:
            guide = (scorer.trie, steps)
            paths = walker.walk(ids[sources], manifest.bounds, manifest.seed, guide, entities)
            scores[:] = scorer.prior(step, entities.degrees)
            scores[np.divmod(paths.pairs[1], 2**32)] = scorer.score(step, paths).total
        scores[:, ~walker.view.admits(step, ids)] = EXCLUDED
        wanted = scores[query, rows["target"]]
        scores[np.divmod(walker.answers(ids[sources], steps, entities)[0], 2**32)] = -np.inf
        others = true[(true["step"] == step) & true["source"].isin(sources)]
        scores[pd.Index(sources).get_indexer(others["source"]), others["target"]] = -np.inf
        return np.array(
            [
                1 + np.count_nonzero(scores[q] > score) + np.count_nonzero(scores[q] == score) / 2
                for q, score in zip(query, wanted, strict=True)
            ]
        )

    ranks = track(map_shards(work, shards()), "Ranking", len(asked), len)
    return np.concatenate([*ranks, np.full(2 * len(test) - len(asked), np.inf)])


def metrics(ranks: Floats) -> dict[str, float]:
    hits = {f"hits@{k}": float(np.mean(ranks <= k)) for k in (1, 3, 10)}
    unranked = int(np.isinf(ranks).sum())
    return {"mrr": float(np.mean(1 / ranks)), **hits, "queries": len(ranks), "unranked": unranked}
