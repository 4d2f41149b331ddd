from collections import defaultdict

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pathkb.walk.join import join, pair_routes
from pathkb.walk.paths import UNBOUNDED, Bounds
from samples import all_ids, graph_of, ids, random_facts, walker_of


def simple_paths(facts, head, tail, length):
    graph = nx.MultiDiGraph()
    for h, name, t in facts:
        graph.add_edges_from([(h, t, 2 * int(name[1:])), (t, h, 2 * int(name[1:]) + 1)])
    found = defaultdict(set)
    for path in nx.all_simple_edge_paths(graph, head, tail, length):
        found[tuple(step for _, _, step in path)].add((head, *(there for _, there, _ in path)))
    return found


def spelled(routes, pair):
    rows = routes.pair == pair
    return {
        tuple(steps[steps >= 0].tolist()): tuple(routes.ids[via[via >= 0]])
        for steps, via in zip(routes.steps[rows], routes.via[rows], strict=True)
    }


@given(st.integers(0, 1000), st.integers(1, 5))
def test_a_pair_gets_exactly_the_types_of_its_simple_paths(seed, length):
    # With a relation for each edge, no two paths merge.
    facts = [(h, f"r{i:02}", t) for i, (h, _, t) in enumerate(random_facts(9, 3, 16, seed))]
    graph = graph_of(facts)
    heads, tails = all_ids(graph)[:3], all_ids(graph)[-3:]
    bounds = Bounds(length, 10_000, UNBOUNDED, UNBOUNDED)
    routes = pair_routes(walker_of(graph), heads, tails, bounds, 0)
    for pair, ends in enumerate(zip(heads, tails, strict=True)):
        found = {steps: {via} for steps, via in spelled(routes, pair).items()}
        assert found == simple_paths(facts, *ends, length)


def test_paths_of_one_type_add_their_probabilities():
    facts = [("h", "a", m) for m in "xyz"] + [("x", "b", "t"), ("y", "b", "t"), ("y", "b", "u")]
    routes, forward, inverse = join(walker_of(graph_of(facts)), ids("h"), ids("t"), Bounds(4), 9, 0)
    assert routes.steps.tolist() == [[0, 2, -1, -1]]
    assert (forward[0], inverse[0]) == pytest.approx((1 / 3 + 1 / 6, 1))


def test_bounded_paths_are_real_and_do_not_depend_on_the_other_pairs():
    facts = random_facts(30, 3, 300)
    graph = graph_of(facts)
    walker, bounds = walker_of(graph), Bounds(4, walks=8, frontier=6)
    heads, tails = ids("e1", "e2", "e1", "nobody"), ids("e5", "e5", "e7", "e5")
    together = pair_routes(walker, heads, tails, bounds, 0)
    assert np.bincount(together.pair, minlength=4).tolist() == [8, 8, 8, 0]
    for pair in range(3):
        alone = spelled(pair_routes(walker, heads[[pair]], tails[[pair]], bounds, 0), 0)
        assert alone == spelled(together, pair)
        real = simple_paths(facts, heads[pair], tails[pair], 4)
        assert all(via in real[steps] for steps, via in alone.items())
    assert not len(pair_routes(walker, ids(), ids(), bounds, 0))
