"""The graph as arrays, held to plain tables and sets."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from pathkb import PathkbError, files
from pathkb.graph.coded import Graph
from pathkb.graph.demand import PLAUSIBLE, Demand
from pathkb.graph.edges import fingerprint
from pathkb.walk import kernels
from pathkb.walk.paths import Bounds
from pathkb_cypher.local import memory
from samples import all_ids, frame, graph_of, ids, random_facts, walker_of

text = st.text("ab é😀\uff5e", min_size=1, max_size=2)
facts = st.lists(st.tuples(text, st.sampled_from("rs"), text), min_size=1, max_size=20, unique=True)


def as_set(table):
    return set(table.itertuples(index=False, name=None))


@given(facts, facts, facts)
def test_it_answers_as_its_edges_would(known, mentions, asked):
    graph = graph_of(known, mentions)
    everyone = sorted({end for head, _, tail in known + mentions for end in (head, tail)})
    assert all_ids(graph).tolist() == everyone
    assert graph.entities.codes(frame(asked)["head"]).tolist() == [
        everyone.index(head) if head in everyone else -1 for head, _, _ in asked
    ]
    edges = pd.concat([frame(known).assign(text=False), frame(mentions).assign(text=True)])
    assert as_set(pd.concat(graph.scan())) == as_set(edges)
    assert graph.fingerprint == fingerprint([edges])  # stored models have this one
    asked, pairs = asked + known[:2], [{head, tail} for head, _, tail in asked + known[:2]]
    assert as_set(graph.facts_beside(frame(asked))) == {x for x in known if {*x[::2]} in pairs}
    rest = [fact for fact in known if fact not in asked and fact[1] != "s"]
    assert graph.without(frame(asked), ["s"]).fingerprint == graph_of(rest, mentions).fingerprint


def test_mapped_arrays_walk_the_same_and_leave_no_file(tmp_path, monkeypatch):
    def walked(graph):
        walker = walker_of(graph).hiding(frame(known[::5]))
        paths = walker.walk(ids("e1", "stranger", "e2"), Bounds(3, 4), 0)
        return paths.entities.ids(paths.target).tolist(), paths.backward.tolist()

    plain = graph_of(known := random_facts(30, 3, 200))
    expected = walked(plain)
    plain.save(tmp_path)
    saved = set(tmp_path.iterdir())
    monkeypatch.setattr(files, "MAPPED", 1)
    for graph in (Graph.open(tmp_path, tmp_path), Graph.of(plain.scan(), tmp_path)):
        assert isinstance(graph.head.base, np.memmap)
        assert walked(graph) == expected
    assert set(tmp_path.iterdir()) == saved


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 40)), min_size=1, max_size=60))
def test_pairs_are_numbered_in_a_graph_far_larger_than_the_batch(pairs):
    query, target = np.array(pairs, np.int32).T.copy()
    target *= 2**20  # they all collide
    number, *ends = kernels.number_pairs(query, target, np.argsort(query), np.int32(2**31 - 1))
    assert len(ends[0]) == len(set(pairs))
    assert [end[number].tolist() for end in ends] == [query.tolist(), target.tolist()]


@pytest.mark.parametrize("seed", range(5))
def test_the_short_cut_to_plausible_entities_misses_none(seed):
    degrees = sparse.random_array((300, 200), density=0.01, rng=seed, format="csr").ceil()
    demand = Demand.fit(np.arange(8), [degrees])
    for tree, rows in enumerate(demand.plausible(np.arange(8), degrees)):
        everyone = demand.kinship(tree, *demand.affinity(tree, degrees))
        assert rows.tolist() == np.flatnonzero(everyone > PLAUSIBLE).tolist()


def test_the_servers_memory_follows_the_machine_or_the_setting(monkeypatch):
    machine = memory.psutil.virtual_memory()._replace(total=16 * 2**30)
    monkeypatch.setattr(memory.psutil, "virtual_memory", lambda: machine)
    for setting, expected in (("", (2048, 4096)), ("3 GB", (1024, 2048)), ("768m", (512, 256))):
        monkeypatch.setenv(memory.SETTING, setting)
        assert memory.heap_and_cache() == expected
    for wrong in ("4", "17g", "100m", "lots"):
        monkeypatch.setenv(memory.SETTING, wrong)
        with pytest.raises(PathkbError, match=memory.SETTING):
            memory.heap_and_cache()
