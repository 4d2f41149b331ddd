"""A graph that was in Neo4j before pathkb, with its own labels and keys."""

import json
import shlex

import pytest

from pathkb import KnowledgeBase, PathkbError
from pathkb_cypher.connection import open_driver
from pathkb_cypher.local.server import LocalServer
from pathkb_cypher.schema import Label, Relation

# People act in the films of their studio. Person 1, Film 1 and Studio 1 share a key.
GRAPH = """
UNWIND range(0, 29) AS i
CREATE (f:Film {id: i, title: 'Film ' + i, year: 1999})
CREATE (s:`Film studio` {code: toString(i)})<-[:MADE_BY]-(f)
CREATE (s)<-[:MADE_BY]-(:Toy {id: i}), (f)-[:INFERRED]->(s), (:Note {text: 'same'})-[:ON]->(f)
WITH * UNWIND range(10 * i, 10 * i + 9) AS j
CREATE (p:Person:Actor {personId: j, name: 'Person ' + j})-[:WORKS_FOR]->(s)
WITH * WHERE j % 10 > 0 CREATE (p)-[:ACTED_IN]->(f)"""
MISSING = {(f"Actor:{10 * i}", "ACTED_IN", f"Film:{i}") for i in range(30)}
EVERYTHING = """MATCH (n) WHERE NOT n:PathkbSchema|PathkbRun
OPTIONAL MATCH (n)-[r:!PATHKB_INFERRED]->(m) RETURN n, r, m ORDER BY elementId(n), elementId(r)"""


@pytest.fixture
def mapped(kb):
    kb.query(GRAPH, write=True)
    kb.init()
    return kb


def count(kb, pattern):
    return kb.query(f"MATCH {pattern} RETURN count(*)").iloc[0, 0]


def test_init_proposes_labels_keys_names_and_relations(kb, tmp_path):
    kb.query(GRAPH, write=True)
    schema = kb.init()
    assert schema.labels == (
        Label("Actor", "personId", "name", integer=True),
        Label("Film", "id", "title", integer=True),
        Label("Film studio", "code"),
        Label("Toy", "id", integer=True),
    )
    assert Relation("MADE_BY", ("Film", "Toy"), ("Film studio",)) in schema.relations
    assert [one.type for one in schema.relations] == [
        "ACTED_IN",
        "INFERRED",
        "MADE_BY",
        "WORKS_FOR",
    ]
    assert schema.inferred == "PATHKB_INFERRED"
    assert "# Note is left out" in (tmp_path / "pathkb.toml").read_text()
    with pytest.raises(PathkbError, match="exists"):
        kb.init()
    assert kb.stats() == {
        "entities": 390,
        "relations": 4,
        "facts": 660,
        "mentions": 0,
        "inferred": 0,
    }


@pytest.mark.parametrize("walker", ["cypher", "snapshot"])
def test_completion_in_place_keeps_to_the_labels(mapped, walker):
    before = mapped.query(EVERYTHING)
    result = mapped.complete("ACTED_IN", walker=walker, min_confidence=0)
    found = result.edges[["head", "relation", "tail"]].itertuples(index=False, name=None)
    assert set(found) == MISSING  # the same paths reach the toys
    assert (
        count(mapped, "(:Person)-[:PATHKB_INFERRED]->(:Film)")
        == len(mapped.query(result.cypher))
        == 30
    )
    assert mapped.query(EVERYTHING).equals(before)
    answers = mapped.predict(head="10", relation="ACTED_IN")
    assert answers["tail"][0] == "Film:1"
    assert answers["tail"].str.startswith("Film:").all()
    assert answers["evidence"][0][0].startswith("Person 10 -WORKS_FOR-> Film studio:1 <-")


def test_review_in_place_leaves_the_graph_as_it_was(mapped):
    before = mapped.query(EVERYTHING)
    mapped.complete("ACTED_IN", walker="snapshot", effort="fast")
    mapped.complete("ACTED_IN", head="10", top=1)
    assert mapped.inferred(entity="Film 1")["head"].tolist() == ["Actor:10"]
    assert len(mapped.query(mapped.explain("10", "ACTED_IN", "1")["cypher"])) >= 2
    mapped.accept("10", "ACTED_IN", "1")
    assert count(mapped, "({personId: 10})-[:ACTED_IN]->(:Film {id: 1})") == 1
    mapped.revoke("10", "ACTED_IN", "1")
    assert [mapped.undo()["removed"] for _ in range(2)] == [1, 30]
    assert mapped.query(EVERYTHING).equals(before)


def test_load_finds_the_nodes_that_are_there(mapped, write):
    facts = write([("10", "ACTED_IN", "1"), ("11", "ACTED_IN", "Film:1"), ("1", "ACTED_IN", "99")])
    text, names = (
        write([("Actor:1", "loves", "99")]),
        write([("Film:1", "New"), ("Film:99", "Next")]),
    )
    with pytest.raises(PathkbError, match="line 1: '99' may be Actor:99 or Film:99"):
        mapped.load(facts, text=text)
    for new in (2, 0):
        assert (
            mapped.load(facts, text=write([("299", "loves", "Toy:1")]), names=names).new_facts
            == new
        )
    assert (
        count(mapped, "(n:Person)"),
        count(mapped, "(n:Film)"),
        count(mapped, "(n:Entity)"),
    ) == (300, 31, 0)
    assert (
        count(mapped, "(:Person {personId: 1})-[:ACTED_IN]->(:Film {id: 99, title: 'Next'})") == 1
    )
    assert count(mapped, "(:Person {personId: 10})-[:ACTED_IN]->(:Film {title: 'Film 1'})") == 1
    assert count(mapped, "(:Person {personId: 299})-[:MENTION]->(:Toy)") == 1
    assert mapped.load(facts, remove=True).removed_facts == 3


@pytest.mark.parametrize(
    ("row", "cause"),
    [(("007", "ACTED_IN", "1"), "no personId"), (("777", "MADE_BY", "1"), "Label:777")],
)
def test_a_key_that_fits_no_node_is_named(mapped, write, row, cause):
    with pytest.raises(PathkbError, match=f"line 1: .*{cause}"):
        mapped.load(write([row]))


def test_a_key_that_is_not_unique_is_refused(mapped):
    mapped.query("CREATE (:Film {id: 3})", write=True)
    with pytest.raises(PathkbError, match="Several Film nodes have the id '3'"):
        mapped.stats()


def test_names_stay_text_in_cypher(kb, write):
    kb.query("CREATE (:`a'``b\\u005Cu0060` {`k'``}`: 'x'})-[:`r``]`]->(:B {id: 'y'})", write=True)
    kb.init()
    assert kb.load(write([("z", "r`]", "y"), ("x", "r`]", "y")])).new_facts == 1
    assert kb.stats()["entities"] == 3


def test_all_but_writing_works_on_a_read_only_database(write, tmp_path, monkeypatch):
    """Community has no roles, so the whole database is made read-only."""
    server = LocalServer(tmp_path / "theirs")
    with server.use() as address, open_driver(address) as driver:
        driver.execute_query(GRAPH)
    configure = server.process._configure

    def read_only():
        configure()
        with (tmp_path / "theirs/conf/neo4j.conf").open("a") as conf:
            conf.write("server.databases.read_only=neo4j\n")

    monkeypatch.setattr(server.process, "_configure", read_only)
    with server.use() as address, open_driver(address) as driver:
        kb = KnowledgeBase(driver, workspace=tmp_path, config=tmp_path / "pathkb.toml", yes=True)
        kb.init()
        test = write((head[6:], relation, tail[5:]) for head, relation, tail in MISSING)
        assert kb.evaluate(test)["mrr"] == 1
        assert len(kb.complete("ACTED_IN", dry_run=True).edges) == 30
        assert kb.paths(tmp_path / "export", "ACTED_IN")["queries"]
        assert kb.predict(head="Person 10", relation="ACTED_IN")["tail"][0] == "Film:1"
        with pytest.raises(PathkbError, match=r"(?i)read.only"):
            kb.complete("ACTED_IN")


def test_transactions_carry_pathkbs_name(db, kb):
    db.write("mark_schema", version=1, owns_entities=True)
    with db.sole_writer():
        running = kb.query("SHOW TRANSACTIONS YIELD metaData RETURN metaData.app AS app")
    assert running["app"].tolist() == ["pathkb", "pathkb"]


def test_the_commands_follow_the_file(cli, own_server, kb):
    kb.query(GRAPH, write=True)
    assert (
        'Film = { key = "id", name = "title", integer = true }' in cli("init", **own_server).stdout
    )
    shown = cli("complete", "--relation", "ACTED_IN", "--yes", **own_server).stdout
    listed = cli(*shlex.split(shown.splitlines()[-1])[1:], "--json", **own_server).stdout
    assert {(row["head"], row["tail"]) for row in json.loads(listed)} >= {("Person 10", "Film 1")}
