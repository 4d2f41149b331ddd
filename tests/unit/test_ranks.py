from types import SimpleNamespace

import numpy as np
import pytest

from pathkb.arrays import pair_key
from pathkb.evaluate.ranks import rank, rank_figures
from pathkb.walk.paths import Bounds
from pathkb.walk.trie import Trie
from samples import frame, graph_of, walker_of

GRAPH = graph_of(
    [("a", "near", "b"), ("a", "near", "c"), ("a", "near", "d"), ("a", "r", "d"), ("e", "r", "f")]
)


class NearScorer:
    """Its candidates are what is near."""

    trie = Trie.of({2: [(0,)], 3: [(1,)]})

    def score(self, walker, step, sources):
        paths = walker.walk(sources, Bounds(1), 0, (self.trie, np.full(len(sources), step)))
        known = walker.answers(sources, np.full(len(sources), step), paths.entities)[0]
        rows = (paths.previous >= 0) & ~np.isin(pair_key(paths.query, paths.target), known)
        query, target = paths.query[rows], paths.target[rows]
        return SimpleNamespace(
            query=query, target=target, total=np.ones(len(query)), entities=paths.entities
        )


def ranked(test, known=()):
    return rank(NearScorer(), walker_of(GRAPH), GRAPH, frame(test), frame(known))


def ranks(test, known=()):
    return sorted(ranked(test, known)["rank"])


def test_ties_get_their_mean_rank_and_the_graphs_answers_are_filtered():
    assert ranks([("a", "r", "b")]) == [1, 1.5]  # b ties with c, and d is known


def test_validation_and_other_test_facts_are_filtered():
    assert ranks([("a", "r", "b")], known=[("a", "r", "c")]) == [1, 1]
    assert ranks([("a", "r", "b"), ("a", "r", "c")]) == [1, 1, 1, 1]


def test_an_answer_that_no_path_reaches_is_ranked_among_all_entities():
    assert ranks([("a", "r", "e")]) == [3.5, 4]  # 6 tie; behind b and c, it ties with a and f


def test_an_unknown_entity_or_relation_is_a_miss():
    found = ranked([("a", "r", "b"), ("a", "r", "nobody"), ("a", "unknown", "b")])
    assert rank_figures(found) == {
        "mrr": pytest.approx((1 + 1 / 1.5) / 6),
        "hits@1": 1 / 6,
        "hits@3": 2 / 6,
        "hits@10": 2 / 6,
        "queries": 6,
        "unranked": 4,
        "per_relation": {
            "r": {"mrr": pytest.approx((1 + 1 / 1.5) / 4), "queries": 4},
            "unknown": {"mrr": 0, "queries": 2},
        },
    }
