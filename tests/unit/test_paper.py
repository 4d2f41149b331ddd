"""The paper's formulas, against values worked out in plain Python."""

import math

import numpy as np
import pandas as pd
import pytest

from pathkb.dataset.pairs import GraphCorpus
from pathkb.flow.train import systems_on
from pathkb.graph.edges import NO_PAIRS, among
from pathkb.graph.view import Vocabulary
from pathkb.models.paper.ensemble import Ensemble
from pathkb.models.paper.pra import PRA
from pathkb.models.paper.pretrain import phrase_clusters, pretrain
from pathkb.models.paper.rnn import RNN, Lesson, addition, fit_rnn
from pathkb.models.paper.systems import Selection, System, Systems
from pathkb.walk.routes import Routes
from samples import World, frame, graph_of, plan_of

VECTORS = np.array([[1, 0], [0, 2], [-1, 1], [0.5, -1], [3, 3]], np.float32)
MATRIX = np.array([[1, -1, 2, 0, 0.5], [0, 1, -1, 1, -0.5]], np.float32)
TARGET = 3


def routes(*pairs):
    rows = [(pair, [*path, -1, -1][:3]) for pair, paths in enumerate(pairs) for path in paths]
    pair, steps = (np.array(column) for column in zip(*rows, strict=True))
    return Routes(np.arange(len(pairs)), pair, steps, steps[:, :0], np.empty(0, object))


def sigmoid(x):
    return 1 / (1 + math.exp(-x))


def by_hand(paths, vectors, matrix):
    def score(path):
        h = list(vectors[path[0]])
        for step in path[1:]:
            h = [sigmoid(np.dot(row, [*h, *vectors[step], 1])) for row in matrix]
        return np.dot(h, vectors[TARGET])

    return max(map(score, paths))


def test_the_rnn_gives_the_best_paths_score():
    pairs = [[(0, 1)], [(1,), (0, 1, 2), (0, 1)], [], [(2,)]]
    total, share = RNN(VECTORS, MATRIX, VECTORS[TARGET]).score(routes(*pairs))
    # W [1 0; 0 2; 1] = (1.5, 1.5), and v(δ) = (0.5, -1)
    assert total[0] == pytest.approx(-0.5 * sigmoid(1.5))
    assert total[1] == pytest.approx(by_hand(pairs[1], VECTORS, MATRIX))
    assert total[2:].tolist() == [-np.inf, -1.5]
    assert share[1:4] == pytest.approx([0, 0, sigmoid(total[1])])


def test_add_sums_the_vectors():
    total, _ = RNN(VECTORS, addition(2), VECTORS[TARGET]).score(routes([(0, 1)]))
    assert total[0] == pytest.approx(0.5 * sigmoid(1) - sigmoid(2))


@pytest.mark.parametrize("frozen", [None, "vectors", "matrix"])
def test_training_is_adagrad_on_the_penalised_likelihood_of_the_best_path(frozen):
    paths, l2 = [(1,), (0, 2, 0)], 0.3
    weights = np.append(VECTORS, MATRIX).astype(float)
    used = np.append(np.isin(range(5), [0, 2, TARGET]).repeat(2), np.ones(10, bool))
    free = used & (np.repeat(["vectors", "matrix"], 10) != frozen)

    def loss(w):
        score = by_hand(paths, w[:10].reshape(5, 2), w[10:].reshape(2, 5))
        return -math.log(sigmoid(score)) + l2 * (w[used] ** 2).sum()

    squares = 1e-12
    for rate in (0.1, 0.1, 0.05, 0.05, 0.025):
        slope = np.array([loss(weights + d) - loss(weights - d) for d in np.eye(20) * 1e-6]) / 2e-6
        squares = squares + slope**2
        weights -= free * rate * slope / np.sqrt(squares)
    settings = {"epochs": 5, "batch_size": 20, "rate": 0.1, "l2": l2}
    lesson = Lesson(TARGET, routes(paths), np.array([True]))
    fitted = fit_rnn([lesson], (VECTORS, MATRIX), frozen, settings, 0)
    assert np.append(*fitted) == pytest.approx(weights, abs=1e-4)


TRAINING = routes(*[[(0, 1)]] * 10, *[[(2, 3)]] * 20, [(0, 1), (4,)])
LABEL = np.array([True] * 10 + [False] * 20 + [True])


def test_only_bigrams_let_pra_score_an_unseen_type():
    unseen = routes([(0, 1, 4)], [(2, 3, 4)])
    plain = PRA.fit(TRAINING, LABEL, bigrams=False)
    assert plain.score(unseen)[0] == pytest.approx([plain.bias[0]] * 2)
    good, bad = PRA.fit(TRAINING, LABEL, bigrams=True).score(unseen)[0]
    assert good > bad + 0.5


def test_a_feature_counts_once_for_a_pair():
    pra = PRA.fit(TRAINING, LABEL, bigrams=True)
    total, share = pra.score(routes([(0, 1, 2)], [(0, 1, 2), (0, 1, 0)]))
    assert total[0] == pytest.approx(total[1])
    assert share[1:] == pytest.approx([share[0] / 2] * 2)


def test_a_limit_keeps_the_types_of_the_most_true_pairs():
    rnn, asked = RNN(VECTORS, MATRIX, VECTORS[TARGET]), routes([(0, 1)], [(2, 3)], [(4,)], [(1, 1)])
    for most, scored in ((1, [0]), (2, [0, 2]), (None, [0, 1, 2, 3])):
        system = System(Selection.of(TRAINING, LABEL, np.arange(5), most), rnn)
        assert np.flatnonzero(np.isfinite(system.score(asked)[0])).tolist() == scored


def test_an_ensemble_sums_ranks_among_stored_scores():
    rnn, pra = RNN(VECTORS, MATRIX, VECTORS[TARGET]), PRA.fit(TRAINING, LABEL, bigrams=False)
    stored = routes(*[[(1,)]] * 25, *[[(0, 1)]] * 25, *[[(2, 3)]] * 25, *[[(0,)]] * 25)
    asked = routes([(0, 1)], [(2, 3)])
    ranks = [
        [(scores < s).mean() + (scores == s).mean() / 2 for s in model.score(asked)[0]]
        for model in (rnn, pra)
        for scores in [model.score(stored)[0]]
    ]
    total = Ensemble.fit(rnn, pra, stored).score(asked)[0]
    assert list(map(sigmoid, total)) == pytest.approx(np.mean(ranks, axis=0), abs=0.01)


def test_phrases_on_the_same_pairs_get_like_vectors_and_one_cluster():
    phrases = tuple(f"{topic:02} {wording}" for topic in range(25) for wording in "ab")
    text = [(f"h{p[:2]}{i}", p, f"t{p[:2]}{i}") for p in phrases for i in range(40)]
    facts = [(f"t00{i}", "r", f"h00{i}") for i in range(40)]
    edges = pd.concat([frame(text).assign(text=True), frame(facts).assign(text=False)])
    vocabulary = Vocabulary(("r",), phrases)
    vectors = pretrain([edges], vocabulary, 50, 0)
    assert (vectors == pretrain([edges[::-1][:99], edges[::-1][99:]], vocabulary, 50, 0)).all()
    assert set(np.argsort(-vectors @ vectors[1])[:3]) == {1, 2, 4}  # r's inverse is like topic 0
    renamed = phrase_clusters(vectors, vocabulary, 0)
    assert renamed[:2].tolist() == [0, 1]
    assert (renamed[2:-1:4] == renamed[4:-1:4]).all()
    assert (renamed[2:-1:2] + 1 == renamed[3:-1:2]).all()
    assert len(set(renamed[2:-1])) == 50


def test_false_pairs_are_no_facts_and_no_fact_is_its_own_path():
    world = World()
    plan = plan_of(graph_of(world.known), ["citizen of"], "pra", false_pairs=5)
    corpus = GraphCorpus(plan, NO_PAIRS)
    examples = corpus.examples("citizen of")
    assert np.bincount(examples.label).tolist() == [5 * 270, 270]
    assert not (examples.routes.steps == [2, -1, -1, -1]).all(axis=1).any()
    rule = examples.routes.pair[(examples.routes.steps == [0, 4, -1, -1]).all(axis=1)]
    assert examples.label[rule].sum() == 270
    assert len(rule) < 400  # the others are facts that the graph lacks, from either end
    assert not any(among(edges, plan.held_out).any() for edges in corpus.edges())


def test_zero_shot_never_sees_its_relations_labels():
    plan = plan_of(graph_of(World().known), ["citizen of"], "zero-shot", epochs=2)
    first = systems_on(plan, ["zero-shot"], NO_PAIRS)["zero-shot"].systems["citizen of"].classifier
    vectors = Systems(GraphCorpus(plan, NO_PAIRS))._pretrained
    assert (first.vectors == vectors).all()
    assert (first.target == vectors[plan.manifest.vocabulary.step("citizen of")]).all()

    wrong = frame([("p1", "citizen of", "food1"), ("p2", "citizen of", "food2")]).assign(
        label=False
    )
    second = systems_on(plan, ["zero-shot"], wrong)["zero-shot"].systems["citizen of"].classifier
    assert (first.matrix == second.matrix).all()
