from types import SimpleNamespace

import numpy as np
import pytest

from pathkb.graph.view import View
from pathkb.infer.ranks import metrics, rank
from pathkb.models.scorer import Scores
from pathkb.walk.paths import Bounds
from pathkb.walk.snapshot import SnapshotWalker
from pathkb.walk.trie import Trie
from samples import frame, graph_of

GRAPH = graph_of(
    [("a", "near", "b"), ("a", "near", "c"), ("a", "near", "d"), ("a", "r", "d"), ("e", "r", "f")]
)


class NearScorer:
    """1 for what is near, and else 0."""

    trie = Trie.of({2: [(0,)], 3: [(1,)]})

    def score(self, step, paths):
        share = (paths.previous >= 0).astype(float)
        return Scores(np.bincount(paths.pairs[0], share), share)

    def prior(self, step, degrees):
        return np.zeros(degrees.shape[0])


def ranks(test, known=()):
    walker = SnapshotWalker(GRAPH, View(GRAPH.vocabulary))
    manifest = SimpleNamespace(bounds=Bounds(1), seed=0)
    return sorted(rank(NearScorer(), manifest, walker, GRAPH.entities, frame(test), frame(known)))


def test_ties_get_their_mean_rank_and_the_graphs_answers_are_filtered():
    assert ranks([("a", "r", "b")]) == [1, 1.5]  # b ties with c, and d is known


def test_validation_and_other_test_facts_are_filtered():
    assert ranks([("a", "r", "b")], known=[("a", "r", "c")]) == [1, 1]
    assert ranks([("a", "r", "b"), ("a", "r", "c")]) == [1, 1, 1, 1]


def test_an_answer_that_no_path_reaches_is_ranked_among_all_entities():
    assert ranks([("a", "r", "e")]) == [3.5, 4]  # 6 tie; behind b and c, it ties with a and f


def test_an_unknown_entity_or_relation_is_a_miss():
    found = ranks([("a", "r", "b"), ("a", "r", "nobody"), ("a", "unknown", "b")])
    assert metrics(np.array(found)) == {
        "mrr": pytest.approx((1 + 1 / 1.5) / 6),
        "hits@1": 1 / 6,
        "hits@3": 2 / 6,
        "hits@10": 2 / 6,
        "queries": 6,
        "unranked": 4,
    }
