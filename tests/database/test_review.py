"""Runs, undo and verdicts."""

import pandas as pd
import pytest

from pathkb import PathkbError
from pathkb.graph.edges import FACT
from pathkb_cypher import run
from pathkb_cypher.database import Database

CITIZEN = "citizen of"
PROPOSALS = """MATCH (a)-[r:INFERRED]->(b)
RETURN a.id AS head, r.relation AS relation, b.id AS tail, properties(r) AS kept
ORDER BY head, relation, tail, r.run"""
FACT_OF = "MATCH ({id: $h})-[r]->({id: $t}) WHERE type(r) = $r RETURN properties(r) AS kept"


def proposals(kb):
    return kb.query(PROPOSALS).to_numpy().tolist()


def triples(edges):
    return set(edges[FACT].itertuples(index=False, name=None))


def facts_like(kb, triple):
    return kb.query(FACT_OF, dict(zip("hrt", triple, strict=True)))["kept"].tolist()


def test_each_undo_restores_exactly_what_was_there(loaded, complete, write, world, monkeypatch):
    monkeypatch.setattr(run, "BATCH", 7)
    theirs = "MATCH (a {id: 'p10'}) CREATE (a)-[:INFERRED {relation: 'citizen of', run: 'x'}]->(a)"
    loaded.query(theirs, write=True)
    states = [proposals(loaded)]
    first = complete(CITIZEN)
    loaded.query("MATCH ({id: 'p20'})-[r:INFERRED]->() SET r.note = 'mine'", write=True)
    states.append(proposals(loaded))
    loaded.load(write(world.held_out[:1]))
    second = complete(CITIZEN, missing=0.2)
    states.append(proposals(loaded))
    third = complete(CITIZEN, min_confidence=1)

    listed = loaded.runs()
    assert listed["run"].tolist() == [third.run, second.run, first.run]
    assert listed[["written", "retired"]].to_numpy().tolist() == [[0, 29], [29, 1], [30, 0]]
    assert (listed["model"][1], listed["settings"][1]["missing"]) == (second.model.name, 0.2)
    for result in (third, second, first):
        assert loaded.undo()["run"] == result.run
        assert proposals(loaded) == states.pop()
    assert set(loaded.runs()["state"]) == {"undone"}
    assert loaded.query("MATCH (n:PathkbRetired) RETURN n").empty
    with pytest.raises(PathkbError, match="no run to undo"):
        loaded.undo()


@pytest.mark.parametrize(
    ("last", "state"), [("write_inferred", "unfinished"), ("remove_inferred", "undoing")]
)
def test_what_is_cut_short_shows_so_and_can_be_undone(loaded, complete, monkeypatch, last, state):
    complete(CITIZEN)
    before, write = proposals(loaded), Database.write

    def cut_short(db, query, *given, **parameters):
        counts = write(db, query, *given, **parameters)
        if query == last:
            write(db, query, *given, **parameters)  # as when a commit's outcome is unknown
            raise KeyboardInterrupt
        return counts

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Database, "write", cut_short)
        complete(CITIZEN, head=["p10", "p20"])
        loaded.undo()
    assert loaded.runs().loc[0, ["state", "written"]].tolist() == [state, 2]
    loaded.undo()
    assert proposals(loaded) == before


def test_a_run_retires_only_within_its_scope(loaded, complete, world):
    first = complete(CITIZEN)
    person, _, country = world.held_out[1]
    assert complete(CITIZEN, head=person, min_confidence=1).retired == 1
    assert complete("likes", min_confidence=1).retired == 0
    complete(CITIZEN, tail=country, min_confidence=1)
    left = loaded.inferred()
    assert triples(left) == {fact for fact in world.held_out if fact[2] != country}
    assert set(left["run"]) == {first.run}


def test_a_narrow_run_leaves_what_still_holds(loaded, complete, write, world):
    complete(CITIZEN)
    country = world.held_out[1][2]
    theirs = [fact for fact in world.held_out if fact[2] == country]
    loaded.load(write(theirs[:1]))
    result = complete(CITIZEN, tail=country, top=1)
    assert (result.written, result.retired, len(theirs) > 2) == (1, 1, True)
    assert triples(loaded.inferred()) == set(world.held_out) - {theirs[0]}


def test_accepting_adds_a_marked_fact_that_outlasts_runs(loaded, complete, world):
    fact, first = world.held_out[1], complete(CITIZEN)
    confidence = loaded.inferred(entity=fact[0])["confidence"][0]
    counts = loaded.accept("Person 10", *fact[1:], why="seen in a passport")
    assert counts == {"accepted": 1, "proposed": 1, "reversed": 0}
    (marks,) = facts_like(loaded, fact)
    assert (marks["pathkb_run"], marks["pathkb_confidence"]) == (first.run, confidence)
    loaded.accept(*fact)
    complete(CITIZEN)
    for _ in range(2):
        assert fact not in triples(loaded.inferred())
        loaded.undo()
    assert facts_like(loaded, fact) == [marks]
    (verdict,) = loaded.verdicts().to_dict("records")
    assert (verdict["verdict"], verdict["why"]) == ("accepted", "seen in a passport")
    assert abs(pd.Timestamp(verdict["at"]) - pd.Timestamp.now("UTC")) < pd.Timedelta("10min")
    assert loaded.revoke(*fact) == {"revoked": 1, "restored": 0}  # its run is undone
    assert facts_like(loaded, fact) == []


def test_a_rejected_edge_is_never_proposed_until_that_is_revoked(loaded, complete, model, world):
    fact = world.held_out[1]
    complete(CITIZEN)
    before = proposals(loaded)
    complete(CITIZEN, missing=0.2)
    loaded.reject(*fact, why="wrong")
    loaded.undo()
    asked = {"head": fact[0], "top": 20}
    for edges in (
        loaded.inferred(),
        complete(CITIZEN, dry_run=True).edges,
        complete(CITIZEN, dry_run=True, **asked).edges,
        loaded.predict(relation=CITIZEN, model=model, **asked),
    ):
        assert len(edges)
        assert fact not in triples(edges)
    assert loaded.revoke(*fact) == {"revoked": 1, "restored": 1}
    assert proposals(loaded) == before


def test_a_verdict_can_be_reversed_but_never_takes_the_users_fact(loaded, write, world):
    fact, own = world.held_out[0], world.known[0]
    loaded.accept(*fact)
    assert loaded.reject(*fact)["reversed"] == 1
    assert facts_like(loaded, fact) == []
    loaded.accept(*fact)
    assert loaded.load(write([fact])).new_facts == 0
    loaded.accept(*own)
    for triple in (fact, own):
        with pytest.raises(PathkbError, match="your own facts"):
            loaded.reject(*triple)
        loaded.revoke(*triple)
        assert facts_like(loaded, triple) == [{}]


def test_a_reviewed_export_is_applied_row_by_row(loaded, complete, tmp_path):
    file = tmp_path / "review.csv"
    loaded.export(file)
    result = complete(CITIZEN, out=file)
    assert (result.written, result.run, loaded.stats()["inferred"]) == (30, None, 0)
    with pytest.raises(PathkbError, match=r"No row of .* has a verdict"):
        loaded.accept(file=file)
    sheet = pd.read_csv(file, dtype=str)
    sheet.loc[:3, "verdict"], sheet.loc[1, "why"] = ["Accept", "yes", "reject", "N"], "checked"
    sheet.rename(columns=str.upper).to_csv(file, sep=";", index=False, encoding="utf-8-sig")
    with pytest.raises(PathkbError, match="has verdicts in it"):
        loaded.export(file)
    assert loaded.accept(file=file, why="batch")["accepted"] == 2
    assert loaded.reject(file=file)["rejected"] == 2
    given = sheet[FACT].merge(loaded.verdicts())
    assert given["verdict"].tolist() == ["accepted", "accepted", "rejected", "rejected"]
    assert given["why"].fillna("").tolist() == ["batch", "checked", "", ""]
    assert loaded.revoke(file=file)["revoked"] == 4
    assert loaded.accept(file=sheet[FACT])["accepted"] == 30


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "head,relation,tail,verdict\np0,likes,food1,yes\np1,likes,food1,maybe",
            "line 3: the verdict",
        ),
        ("p0,likes,food1\nnobody,likes,food1", "line 2: No entity"),
        ("p0,likes,food1\np1,like,food1", "line 2: There is no relation 'like'"),
        ("p0,likes,food1,yes\nPerson 0,likes,food1,no", "line 2: .* opposite"),
        ("head,relation,tail,keep\np0,likes,food1,no", "column 'keep'"),
    ],
)
def test_a_bad_review_changes_nothing(loaded, write, content, message):
    with pytest.raises(PathkbError, match=message):
        loaded.accept(file=write(content, "review.csv"))
    assert loaded.verdicts().empty


def test_inferred_filters(loaded, complete, world):
    first, second = complete(CITIZEN), complete("likes", head="p10", top=2)
    everything = loaded.inferred()
    assert everything["confidence"].is_monotonic_decreasing
    assert triples(everything) == triples(first.edges) | triples(second.edges)
    assert loaded.inferred(top=3)["confidence"].equals(everything["confidence"][:3])
    assert (
        triples(loaded.inferred("likes"))
        == triples(loaded.inferred(run=second.run))
        == triples(second.edges)
    )
    assert triples(loaded.inferred(min_confidence=0.5)) == set(world.held_out)
    assert len(loaded.inferred(entity="person 10")) == 3
    assert triples(loaded.inferred(CITIZEN, entity="country3")) == {
        fact for fact in world.held_out if fact[2] == "country3"
    }
    for wrong in ({"run": "pathkb-0"}, {"relations": "like"}, {"entity": "nobody"}):
        with pytest.raises(PathkbError):
            loaded.inferred(**wrong)


def test_a_graph_of_format_1_is_read_and_then_upgraded(loaded, complete, tmp_path, caplog):
    loaded.query("DROP INDEX pathkb_INFERRED_run", write=True)
    loaded.query(
        """MATCH (schema:PathkbSchema), (a {id: 'p10'}), (b {id: 'country0'})
        SET schema.version = 1
        CREATE (a)-[:INFERRED {relation: 'citizen of', confidence: 0.7, run: 'pathkb-old',
                               evidence: ['Person 10 -born in-> city0 -in-> country0']}]->(b),
               (:PathkbRun {id: 'pathkb-old', state: 'finished', started: datetime(), written: 1,
                            finished: datetime(), relations: ['citizen of'], settings: '{}'})""",
        write=True,
    )
    before = proposals(loaded)
    assert loaded.inferred()["evidence"][0] == before[0][3]["evidence"]
    assert loaded.report(tmp_path / "report.html") == loaded.export(tmp_path / "edges.csv") == 1
    complete(CITIZEN)
    assert loaded.query("MATCH (s:PathkbSchema) RETURN s.version").iloc[0, 0] == 2
    assert "pathkb_INFERRED_run" in loaded.query("SHOW INDEXES")["name"].tolist()
    loaded.undo()
    assert proposals(loaded) == before
    assert loaded.undo() == {"run": "pathkb-old", "removed": 1, "restored": 0}
    assert "kept no copy" in caplog.text
