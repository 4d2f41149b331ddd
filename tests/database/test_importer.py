"""The offline importer, which needs a server that nothing else uses."""

import pytest

from pathkb import KnowledgeBase, PathkbError
from pathkb_cypher.local import process
from pathkb_loaders import ingest
from samples import frame, random_facts

ODD = [
    '"q"',
    "back\\",
    'a\\"b',
    "two\nlines",
    "a,b;c",
    "😀",
    "007",
    "7",
    "null",
    "a`b",
    "x\\u0060y",
    "a\tb",
]
GRAPH = """MATCH (a)-[r]->(b) RETURN a, r, b ORDER BY a.id, type(r), b.id, r.phrase"""


@pytest.fixture
def load(monkeypatch):
    monkeypatch.setattr(ingest, "LARGE", 100)
    facts = frame(random_facts(50, 3, 200) + [(odd, odd, "e1") for odd in ODD])
    text = frame((odd, odd, "new") for odd in ODD)
    names = frame((odd, odd, "") for odd in [*ODD, "absent"]).iloc[:, :2]
    return lambda kb: kb.load(facts, text=[text, text[:3]], names=names)


def test_it_gives_the_batched_graph_and_survives_a_failure(kb, load, tmp_path, monkeypatch):
    batched = load(kb)
    with KnowledgeBase(workspace=tmp_path / "own") as local:
        with monkeypatch.context() as broken, pytest.raises(PathkbError, match="import"):
            broken.setattr(process, "IMPORT", (*process.IMPORT, "--nodes=importing/entities.csv"))
            load(local)  # each entity twice: it fails halfway
        imported = load(local)
        assert (batched.method, imported.method) == ("batches", "importer")
        assert vars(imported) | {"method": "batches"} == vars(batched)
        assert local.query(GRAPH).equals(kb.query(GRAPH))
        again = load(local)
        assert (again.method, again.new_entities, again.new_facts) == ("batches", 0, 0)
        assert local.query(GRAPH).equals(kb.query(GRAPH))
        indexes = local.query("SHOW INDEXES YIELD type RETURN type ORDER BY type")
        assert indexes["type"].tolist() == ["LOOKUP"] * 2 + ["RANGE"] * 7

        for make, undo in (
            ("CREATE (:Mine)", "MATCH (n:Mine) DELETE n"),
            ("CREATE INDEX mine FOR (n:Mine) ON (n.x)", "DROP INDEX mine"),
        ):
            local.query("MATCH (n:Entity) DETACH DELETE n", write=True)
            local.query(make, write=True)
            assert load(local).method == "batches"
            local.query(undo, write=True)
        local.query("MATCH (n:Entity) DETACH DELETE n", write=True)
        with KnowledgeBase(workspace=tmp_path / "own") as other:
            other.stats()
            assert load(local).method == "batches"
