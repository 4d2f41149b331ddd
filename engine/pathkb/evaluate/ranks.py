"""Filtered ranks of test facts, from both ends, among all entities."""

import numpy as np
import pandas as pd

from pathkb.arrays import batches_by, groups, offsets, pair_key
from pathkb.graph.coded import Graph
from pathkb.graph.edges import concat
from pathkb.graph.view import as_queries
from pathkb.models.scorer import Scorer
from pathkb.parallel import map_shards
from pathkb.typing import Facts, Floats
from pathkb.walk.walker import Walker
from pathkb_cypher.progress import track


def rank(scorer: Scorer, walker: Walker, graph: Graph, test: Facts, known: Facts) -> pd.DataFrame:
    """Two rows of `relation` and `rank` for each test fact; infinite if the graph lacks a term.

    Other answers in the graph, in `test` and in `known` are filtered out. Ties get their mean
    rank, and the entities that are no candidates tie last.
    """
    vocabulary, count = walker.view.vocabulary, len(graph.entities)

    def in_graph(facts: Facts) -> Facts:
        return facts[graph.has_ends(facts) & facts["relation"].isin(vocabulary.relations)]

    asked = as_queries(in_graph(test), vocabulary)
    true = as_queries(in_graph(concat([test, known, walker.view.hidden])), vocabulary)
    answers = dict(groups(true, "step"))
    shards = [
        (step, batch)
        for step, rows in groups(asked, "step")
        for batch in batches_by(rows, "source")
    ]

    def work(shard: tuple[int, pd.DataFrame]) -> pd.DataFrame:
        step, rows = shard
        ranks = _ranks(scorer, walker, step, rows, answers[step], count)
        return pd.DataFrame({"relation": vocabulary.name(step), "rank": ranks})

    lacking = test["relation"].drop(in_graph(test).index).repeat(2)
    misses = pd.DataFrame({"relation": lacking, "rank": np.inf})
    return pd.concat([*track(map_shards(work, shards), "Ranking", len(asked), len), misses])


def _ranks(
    scorer: Scorer, walker: Walker, step: int, rows: pd.DataFrame, true: pd.DataFrame, count: int
) -> Floats:
    query, sources = pd.factorize(rows["source"].to_numpy())
    true = true[true["source"].isin(sources)]
    true_query = pd.Index(sources).get_indexer(pd.Index(true["source"]))
    known, _ = walker.answers(sources, np.full(len(sources), step), walker.entities)
    filtered = np.bincount(np.append(true_query, known >> 32), minlength=len(sources))
    if step not in scorer.trie.predicted:
        return np.asarray(1 + (count - filtered[query]) / 2)
    scores = scorer.score(walker, step, sources)
    keys, codes = pd.Index(pair_key(scores.query, scores.target)), scores.entities.codes
    place = keys.get_indexer(pd.Index(pair_key(query, codes(rows["target"].to_numpy()))))
    wanted = np.append(scores.total, -np.inf)[place]
    false = ~keys.isin(pair_key(true_query, codes(true["target"].to_numpy())))
    false &= scores.total > -np.inf
    starts = offsets(np.bincount(scores.query[false], minlength=len(sources)))
    rivals = np.split(scores.total[false], starts[1:-1])
    ranks = []
    for q, score in zip(query, wanted, strict=True):
        last = count - filtered[q] - len(rivals[q])
        tied = np.count_nonzero(rivals[q] == score) if score > -np.inf else last
        ranks.append(1 + np.count_nonzero(rivals[q] > score) + tied / 2)
    return np.array(ranks)


def rank_figures(ranks: pd.DataFrame) -> dict[str, object]:
    rank = ranks["rank"].to_numpy()
    by_relation = ranks.assign(mrr=1 / rank).groupby("relation")
    return {
        "mrr": float(np.mean(1 / rank)),
        **{f"hits@{k}": float(np.mean(rank <= k)) for k in (1, 3, 10)},
        "queries": len(rank),
        "unranked": int(np.isinf(rank).sum()),
        "per_relation": by_relation.agg(mrr=("mrr", "mean"), queries=("mrr", "size")).to_dict(
            "index"
        ),
    }
