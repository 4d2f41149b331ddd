import pytest

from pathkb import PathkbError


@pytest.mark.parametrize(
    "cypher",
    [
        "CREATE (:Thing)",
        "PROFILE CREATE (:Thing)",
        "// MATCH\nCALL () { CREATE (:Thing) } RETURN 1",
        "UNWIND [1] AS i CALL (i) { CREATE (:Thing) } IN TRANSACTIONS",
        "CREATE INDEX things FOR (n:Thing) ON (n.x)",
        "CALL db.createLabel('Thing')",
        "CREATE USER somebody SET PASSWORD 'long enough'",
    ],
)
def test_a_change_needs_write(kb, cypher):
    with pytest.raises(PathkbError, match="--write"):
        kb.query(cypher)
    assert kb.query("MATCH (n) RETURN n").empty


@pytest.mark.parametrize(
    "cypher",
    [
        "RETURN 'CREATE (n)';",
        "PROFILE RETURN 1",
        "CYPHER 5 RETURN 1",
        "SHOW INDEXES",
        "SHOW DATABASES",
    ],
)
def test_reading_does_not(kb, cypher):
    assert len(kb.query(cypher))


def test_values_come_back_plain(kb):
    made = kb.query(
        "CREATE p = (a:A {x: 1})-[r:R {on: date('2020-01-02')}]->(:B) RETURN a, r, p", write=True
    ).iloc[0]
    assert made["a"] == made["p"]["nodes"][0] == {"labels": ["A"], "properties": {"x": 1}}
    assert made["r"] == {"type": "R", "properties": {"on": "2020-01-02"}}
    numbers = kb.query("UNWIND $values AS n RETURN n", {"values": [2**60 + 1, None]})
    assert numbers["n"].tolist() == [2**60 + 1, None]


def test_a_syntax_error_is_one_line(kb):
    with pytest.raises(PathkbError, match=r"^Neo4j answered: Invalid input 'MATHC'[^\n]*$"):
        kb.query("MATHC (n) RETURN n")
