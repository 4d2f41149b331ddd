"""One contract for both walkers, held to a brute-force enumeration in networkx."""

from collections import defaultdict

import networkx as nx
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pathkb.graph.copy import copy_graph
from pathkb.graph.hubs import Hubs, save_hubs, tabulate_hubs
from pathkb.graph.view import View
from pathkb.models.default.neighbours import neighbour_rules
from pathkb.walk.cypher import CypherWalker
from pathkb.walk.paths import UNBOUNDED, Bounds
from pathkb.walk.snapshot import SnapshotWalker
from pathkb.walk.trie import ANY, Trie
from samples import frame, random_facts

EXACT = Bounds(3, UNBOUNDED, UNBOUNDED, UNBOUNDED)


@pytest.fixture
def walkers(kb, db, write):
    def build(facts, mentions=(), hidden=()):
        kb.query("MATCH (n:Entity) DETACH DELETE n", write=True)
        kb.load(write(facts), text=write(mentions))
        graph = copy_graph(db)
        view = View(graph.vocabulary)
        both = (CypherWalker(db, view), SnapshotWalker(graph, view))
        return [walker.hiding(frame(hidden)) for walker in both]

    return build


def grounded(paths):
    for steps, via in zip(*paths.spell(np.arange(len(paths)), 3), strict=True):
        yield paths.entities.ids(via[via >= 0]), steps[steps >= 0].tolist()


def rows(walker, sources, bounds=EXACT, seed=0, guide=None):
    """{(source, path type, target): (p, q)}, with a path type as (name, inverse) pairs."""
    guide = guide and (guide, np.zeros(len(sources), int))
    paths = walker.walk(np.array(sources, object), bounds, seed, guide)
    found, described = {}, paths.trie.describe(walker.view.vocabulary)
    for row, (entities, steps) in enumerate(grounded(paths)):
        type = tuple((walker.view.vocabulary.name(step), bool(step & 1)) for step in steps)
        if not guide:
            assert described[paths.type[row]] == " ".join(map(walker.view.vocabulary.arrow, steps))
        assert (entities[0], type, entities[-1]) not in found
        found[entities[0], type, entities[-1]] = (paths.probability[row], paths.backward[row])
    return found


def both_ways(edges):
    graph = nx.MultiDiGraph()
    for head, name, tail in edges:
        graph.add_edge(head, tail, key=(name, False))
        graph.add_edge(tail, head, key=(name, True))
    return graph


def enumerate_walks(edges, sources, length):
    graph, found = both_ways(edges), defaultdict(lambda: np.zeros(2))
    graph.add_nodes_from(sources)

    def extend(source, type, here, p, q):
        found[source, type, here] += (p, q)
        for _, there, step in graph.out_edges(here, keys=True) if len(type) < length else ():
            exits = sum(key == step for *_, key in graph.out_edges(here, keys=True))
            entries = sum(key == step for *_, key in graph.in_edges(there, keys=True))
            extend(source, (*type, step), there, p / exits, q / entries)

    for source in sources:
        extend(source, (), source, 1, 1)
    return found


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    assert np.allclose([found[key] for key in expected], list(expected.values()), rtol=1e-4)


entity = st.sampled_from(["a", "b", "c", "007", "é", "😀", "\uff5e"])
fact = st.tuples(entity, st.sampled_from(["r", "r_inverse", "a`b", "x\\u0060y"]), entity)


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(fact, min_size=1, max_size=12, unique=True), st.integers(0, 3))
def test_with_no_bound_both_give_every_path(walkers, facts, hidden):
    sources = sorted({head for head, _, _ in facts})
    expected = enumerate_walks(facts[hidden:], sources, 3)
    for walker in walkers(facts, hidden=facts[:hidden]):
        assert_same(rows(walker, sources), expected)


def test_phrases_are_shortened_and_thresholded_and_are_no_relations(walkers):
    mentions = [
        ("a", "was born near the town of", "b"),
        ("a", "was born in the town of", "b"),
        ("c", "was born outside a town of", "b"),
        ("a", "r", "c"),
        ("b", "r", "c"),
        ("a", "said once", "c"),
    ]
    long = '"was born … town of"'
    walked = [
        ("a", "r", "b"),
        ("a", long, "b"),
        ("c", long, "b"),
        ("a", '"r"', "c"),
        ("b", '"r"', "c"),
    ]
    for walker in walkers([("a", "r", "b")], mentions):
        assert_same(rows(walker, ["a"]), enumerate_walks(walked, ["a"], 3))


def test_walks_never_cross_a_proposal_or_a_foreign_node(walkers, kb, db):
    facts = [("a", "r", "b"), ("c", "r", "d")]
    cypher, _ = walkers(facts)
    kb.query(
        """MATCH (a {id: 'a'}), (c {id: 'c'})
        CREATE (a)-[:INFERRED {relation: 'r', run: 'pathkb-1'}]->(c),
               (a)-[:r]->(:Other {id: 'x'})""",
        write=True,
    )
    snapshot = SnapshotWalker(copy_graph(db), cypher.view)
    for walker in (cypher, snapshot):
        assert_same(rows(walker, ["a"]), enumerate_walks(facts, ["a"], 3))


def test_a_guide_keeps_its_types_and_any_other_first_step(walkers):
    facts = random_facts(8, 3, 30)
    r0, back1 = ("r0", False), ("r1", True)
    expected = {
        key: value
        for key, value in enumerate_walks(facts, ["e1", "e2"], 3).items()
        if len(key[1]) < 2 or key[1] in ((r0, back1), (r0, back1, r0))
    }
    for walker in walkers(facts):
        guide = Trie.of({0: [(ANY,), (0, 3, 0)]})
        assert_same(rows(walker, ["e1", "e2"], guide=guide), expected)


def test_sampled_walks_depend_on_the_seed_and_on_nothing_else(walkers):
    facts = random_facts(40, 2, 600) + [("e1", "r0", odd) for odd in ("😀", "\uff5e", "é", "Z")]
    cypher, snapshot = walkers(facts, hidden=facts[::7])
    bounds = Bounds(3, walks=4, fan_out=14, frontier=5)
    together = rows(snapshot, ["e1", "e2"], bounds)
    assert together == rows(cypher, ["e1", "e2"], bounds)
    assert together == rows(cypher, ["e2"], bounds) | rows(snapshot, ["e1"], bounds)
    assert together != rows(snapshot, ["e1", "e2"], bounds, seed=1)


def test_sampling_is_unbiased(walkers):
    facts = random_facts(12, 1, 70)
    _, walker = walkers(facts)
    guide, bounds, mean = Trie.of({0: [(0, 0, 1)]}), Bounds(3, 3, frontier=2), defaultdict(float)
    for seed in range(1500):
        for key, (p, _) in rows(walker, ["e1"], bounds, seed, guide).items():
            mean[key] += p / 1500
    exact = enumerate_walks(facts, ["e1"], 3)
    assert max(abs(p - exact[key][0]) for key, p in mean.items()) < 0.03


def test_a_hub_yields_a_bounded_number_of_paths(walkers):
    facts = [(f"x{i}", "r", "hub") for i in range(12_000)] + [("hub", "a`b\\u0060", "capital")]
    for walker in walkers(facts, [("y", "near", "hub"), ("z", "near", "hub")]):
        closed = rows(walker, ["x0"], Bounds(2))
        assert {target for _, _, target in closed} == {"x0", "hub", "capital", "y", "z"}
        assert len(rows(walker, ["hub"], Bounds(2, fan_out=0))) == 1
        sampled = rows(walker, ["x0"], Bounds(2, walks=50, fan_out=12_000))
        beyond = [p for (_, type, _), (p, _) in sampled.items() if type[1:] == (("r", True),)]
        assert (len(beyond), sum(beyond)) == (50, pytest.approx(1))


def test_noted_hubs_give_the_same_walks_also_after_they_change(walkers, kb, db, write, tmp_path):
    facts = [(f"x{i}", f"r{i % 3}", "hub") for i in range(1_100)] + [("hub", "r0", "hub")]
    view = walkers(facts, [("y", "near", "hub"), ("hub", "near", "z")])[0].view
    save_hubs(table := tabulate_hubs(db, copy_graph(db)), file := tmp_path / "hubs")
    assert set(table["id"]) == {"hub"}
    for more, noted in (([], {"hub"}), ([("new", "r1", "hub")], set())):
        kb.load(write(facts[:1] + more))
        assert Hubs(file, view).degrees(db, ["hub", "y"]).keys() == noted
        both = CypherWalker(db, view, file), SnapshotWalker(copy_graph(db), view)
        assert_same(*(rows(walker, ["x1", "y"], Bounds(2)) for walker in both))


def test_both_count_the_same_neighbour_rules_also_at_hubs(walkers, monkeypatch):
    monkeypatch.setattr("pathkb.walk.cypher.HUB", 12)
    monkeypatch.setattr("pathkb.walk.cypher.LARGE", 0)
    facts, found = random_facts(30, 3, 200), []
    for walker in walkers(facts, hidden=facts[::9]):
        codes, entities = walker.locate(np.array([f"e{i}" for i in range(30)], object))
        rules = neighbour_rules(walker, entities, 0, (codes[:3].repeat(10), codes), 4, 0)
        found.append(([rules.strongest(pair) for pair in range(30)], rules.squares.tolist()))
    assert found[0] == found[1]
    assert sum(map(bool, found[0][0])) > 10


def test_a_grounded_path_is_in_the_graph(walkers):
    facts = random_facts(15, 2, 60)
    graph = both_ways(facts[5:])
    for walker in walkers(facts, hidden=facts[:5]):
        paths = walker.walk(np.array(["e0", "e3"], object), Bounds(3, 4), 0)
        assert len(paths) > 50
        for entities, steps in grounded(paths):
            for here, step, there in zip(entities, steps, entities[1:], strict=False):
                assert graph.has_edge(here, there, (f"r{step // 2}", bool(step & 1)))
