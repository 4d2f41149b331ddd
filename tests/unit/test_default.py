from types import SimpleNamespace

import numpy as np
import pytest
import torch

from pathkb.dataset.plan import cut_folds
from pathkb.graph.edges import NO_FACTS, among
from pathkb.graph.view import Vocabulary
from pathkb.infer.calibrate import _outside
from pathkb.models.default.causes import weigh_causes
from pathkb.models.default.neighbours import neighbour_rules
from pathkb.models.default.path_rnn import PathRNN
from pathkb.models.default.ranker import Lists, Ranker, fit_ranker
from pathkb.models.default.vectors import fit_vectors
from pathkb.models.default.words import Words
from pathkb.settings import DEFAULT
from pathkb.walk.trie import ANY, Trie
from samples import World, all_ids, frame, graph_of, plan_of, random_facts, walker_of


def test_the_rnn_along_the_trie_equals_the_rnn_on_each_path():
    trie = Trie.of({0: [(2, 3, 1), (2, ANY)], 2: [(5, 0)]})
    paths = {0: (), 3: (2, 3), 4: (2, 3, 1), 5: (), 7: (5, 0)}
    keys = [type << 32 for type in paths] + [(2 << 32) + 1 + step for step in (0, 4)]
    torch.manual_seed(0)
    model = PathRNN(trie, 6)
    for weight in (model.table, model.output.weight):
        torch.nn.init.normal_(weight)
    vector = model.step.weight
    inputs = [[vector[step + 1] for step in path] for path in paths.values()]
    inputs += [[vector[3], vector[0] + vector[step + 1]] for step in (0, 4)]  # beyond the table
    for key, steps, found in zip(keys, inputs, model.weights(np.array(keys)), strict=True):
        tree = int(key >> 32 >= 5)
        state = model.start.weight[tree]
        for step in steps:
            state = model.cell(step, state)
        expected = model.output(state * model.gate.weight[tree]) + model.table[key >> 32]
        assert found == pytest.approx(expected.tolist(), abs=1e-4)


def test_neighbour_rules_are_counted_right():
    facts = random_facts(12, 3, 120)
    graph = graph_of(facts)
    edges = {entity: set() for entity in all_ids(graph)}
    for head, name, tail in facts:
        edges[head].add((name, tail))
        edges[tail].add((f"inverse {name}", head))

    def by_hand(asker, answer):
        holders = [[e for e in edges if e != asker and edge in edges[e]] for edge in edges[asker]]
        rules = [sum(answer in edges[e] for e in some) / (len(some) + 5) for some in holders]
        return [max(rules), sum(rule**2 for rule in rules)]

    pairs = [(s, t) for s in edges for t in edges if ("r1", t) not in edges[s]]
    walker = walker_of(graph)
    ends = tuple(walker.entities.codes(np.array(end, object)) for end in zip(*pairs, strict=True))
    expected = [[by_hand(s, ("r1", t)), by_hand(t, ("inverse r1", s))] for s, t in pairs]
    found = neighbour_rules(walker, walker.entities, 2, ends, 1000, 0)
    assert np.stack(found[:2], axis=2) == pytest.approx(np.array(expected), abs=1e-5)
    for pair, ends in enumerate(pairs):
        rule = found.strongest(pair)
        name = "inverse " * (rule.step & 1) + graph.vocabulary.name(rule.step)
        assert (name, rule.neighbour) in edges[ends[rule.of_target]]


def test_a_cause_is_what_the_score_would_lose_without_it():
    # Three candidates: the first leads by its paths, the second by vectors, the third by a rule.
    paths, vectors, nothing = np.array([[3, 0, 0], [0, 3, 0], [0, 0, 0]], "f")
    pool = SimpleNamespace(
        pairs=SimpleNamespace(query=np.zeros(3, int)),
        top=np.array([[0, 1, 2, -1]]),
        tally=SimpleNamespace(total=paths),
        prior=nothing,
        by_paths=paths,
        by_vectors=vectors,
    )
    names, x = ["vectors", "rule source"], np.array([[[0, 0], [3, 0], [0, 1], [9, 9]]], "f")
    ranker = Ranker(2)
    ranker.skip.data[1] = 1
    assert weigh_causes(ranker, pool, names, x, np.arange(3)) == pytest.approx(np.eye(4)[[0, 1, 3]])
    ranker.skip.data[0] = -1  # it cancels the vectors
    assert not weigh_causes(ranker, pool, names, x, np.array([1])).any()


def test_a_phrase_with_no_vector_of_its_own_has_those_of_its_words():
    words = Words(Vocabulary(("r",), ("born in", "Born->at", "…")), 1)
    words.vectors.data = torch.tensor([[2.0, 20], [4, 40], [6, 60]])  # born, in, at
    assert words(torch.zeros(9, 1)).ravel().tolist() == [0, 0, 0, 3, 30, 4, 40, 0, 0]


def test_vectors_find_held_out_facts_that_they_never_saw():
    groups = [(f"a{i}", "r", f"b{j}") for i in range(60) for j in range(60) if i % 6 == j % 6]
    plan = plan_of(graph_of([*groups, ("alone", "r", "b0")]), ["r"], DEFAULT)
    vectors = fit_vectors(plan, torch.device("cpu"))
    row = {id: number for number, id in enumerate(vectors.ids)}
    held_out = plan.held_out[plan.held_out["head"] != "alone"]
    scores = vectors.scores(0, held_out["head"].map(row).to_numpy())[:-1]
    own = scores[range(len(held_out)), held_out["tail"].map(row)]
    assert ((scores > own[:, None]).sum(axis=1) < 10).mean() > 0.95
    assert vectors.rows(np.array([1], np.uint64)) == [-1]
    assert not vectors.scores(0, np.array([-1])).any()


def test_the_ranker_learns_which_feature_to_trust():
    features = np.random.default_rng(0).standard_normal((600, 10, 2), np.float32)
    true = features[..., 1] == features[..., 1].max(axis=1, keepdims=True)
    base = features[..., 0].copy()
    score = base + fit_ranker(Lists(features, base, true), 0).corrections(features)
    assert true[range(600), score.argmax(axis=1)].mean() > 0.85


def test_validation_facts_are_held_out_in_place_of_the_graphs_own():
    world = World(1200)
    graph, valid = graph_of(world.known), frame(world.held_out)
    folds, count = cut_folds(graph, ["citizen of", "likes"], valid, NO_FACTS, 0)
    held_out = folds[folds["fold"] < count]
    assert (among(held_out, valid) == (held_out["relation"] == "citizen of")).all()
    assert among(valid, held_out).all()
    assert 80 < (held_out["relation"] == "likes").sum() < 160  # it has no validation facts
    assert len(folds) == 2 * 1200
    plan = plan_of(graph, ["citizen of", "likes"], DEFAULT, valid)
    assert _outside(plan).to_dict() == {"citizen of": 1, "likes": 0}
