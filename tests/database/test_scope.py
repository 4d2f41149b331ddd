"""Asking about some entities and triples, and saying why."""

import random

import pandas as pd
import pytest

from pathkb import PathkbError
from pathkb.graph.edges import FACT
from pathkb.infer import inference
from samples import frame

CITIZEN = "citizen of"


def triples(edges):
    return set(edges[FACT].itertuples(index=False, name=None))


def test_the_summary_has_each_relations_edges_or_why_it_has_none(loaded, complete, world):
    result = complete(dry_run=True)
    summary = result.relations.set_index("relation")
    assert summary["edges"].to_dict() == {CITIZEN: 30, "born in": 0, "in": 0, "likes": 0}
    assert summary["precision"][CITIZEN] == pytest.approx(result.edges["confidence"].mean())
    assert summary["why"].isna().to_dict() == {name: name == CITIZEN for name in summary.index}
    assert result.best.equals(result.edges.head())


def test_given_ends_limit_a_run(loaded, complete, write, world):
    (one, _, country), (other, *_) = world.held_out[1:3]
    for content in (
        "Person 10\n\np20\np1\n",
        'ID\r\n"p10"\r\np20\r\n',
        "A title\nname,id\nx,p10\ny,p20",
    ):
        found = complete(CITIZEN, head_file=write(content), dry_run=True).edges
        assert triples(found) == set(world.held_out[1:3])
    found = complete(CITIZEN, head_file=pd.DataFrame({"who": ["p10"]}), dry_run=True).edges
    assert triples(found) == {world.held_out[1]}
    found = complete(CITIZEN, tail=country, dry_run=True).edges
    assert triples(found) == {fact for fact in world.held_out if fact[2] == country}
    found = complete(CITIZEN, head=[one, other], tail="country0", top=1, dry_run=True).edges
    assert triples(found) == {(one, CITIZEN, "country0"), (other, CITIZEN, "country0")}
    with pytest.raises(PathkbError, match="line 2: No entity has the id or name 'Persn 1'"):
        complete(head_file=write("p1\nPersn 1\n"))


def test_top_gives_each_entity_its_best_however_unlikely(loaded, complete, world, monkeypatch):
    found = complete(CITIZEN, head=["p10", "food1"], top=3).edges  # no food is a citizen
    assert found["head"].value_counts().to_dict() == {"p10": 3, "food1": 3}
    assert triples(found[:1]) == {world.held_out[1]}
    assert triples(loaded.inferred()) == triples(found)
    assert all(found["evidence"].map(len))

    monkeypatch.setattr(inference, "ASKED_AT_ONCE", 7)
    heads = [person for person, *_ in world.held_out]
    assert triples(complete(head=heads, top=1, dry_run=True).edges) == set(world.held_out)


@pytest.mark.parametrize("walker", ["cypher", "snapshot"])
def test_an_excluded_relation_is_not_walked(loaded, complete, walker):
    asked = {"head": "p10", "top": 5, "dry_run": True, "walker": walker}
    assert "born in" in str(complete(CITIZEN, **asked).edges["steps"].sum())
    result = complete(exclude_relations="born in", **asked)
    assert "born in" not in str([result.edges["steps"].sum(), *result.relations["relation"]])
    with pytest.raises(PathkbError, match="Nearest: born in"):
        complete(exclude_relations="born")


def test_score_keeps_the_order_and_agrees_with_complete(loaded, complete, model, world, caplog):
    missing, wrong = world.held_out[1], world.pairs[32][:3]
    known = next(fact for fact in world.known if fact[1] == CITIZEN)
    asked = [wrong, missing, ("nobody", *missing[1:]), known, ("Person 10", *missing[1:])]
    scored = loaded.score(frame(asked), model=model)
    assert scored[FACT].to_numpy().tolist() == [list(fact) for fact in (*asked[:4], missing)]
    assert scored["known"].tolist() == [False, False, False, True, False]
    proposed = complete(CITIZEN, head=missing[0], dry_run=True).edges["confidence"][0]
    assert scored["confidence"][[1, 4]].tolist() == pytest.approx([proposed] * 2, abs=1e-4)
    assert scored["score"][0] < scored["score"][1]
    assert scored["confidence"][0] < 0.1 < 0.5 < scored["confidence"][3]
    assert scored.loc[2, ["score", "confidence"]].isna().all()
    assert "row 3: the graph has no 'nobody'" in caplog.text


def test_explain_draws_the_paths_of_any_triple(loaded, complete, model, world):
    run = complete(CITIZEN).run
    known = next(fact for fact in world.known if fact[1] == CITIZEN)
    for triple, state in ((world.held_out[1], (False, run)), (known, (True, None))):
        found = loaded.explain(*triple, model=model)
        assert (found["known"], found["run"]) == state
        assert " -born in-> " in found["evidence"][0]
        assert max(found["causes"], key=found["causes"].get) == "paths"
        graph = loaded.evidence_graph(found)
        edges = {(h, edge["relation"], t): edge["kind"] for h, t, edge in graph.edges(data=True)}
        assert edges.pop(triple) == "inferred"
        assert set(edges) <= set(world.known)
        assert graph.nodes[triple[0]]["name"] == found["head_name"] != triple[0]
        drawn = [
            (
                path["nodes"][0]["properties"]["id"],
                path["relationships"][0]["type"],
                path["nodes"][1]["properties"]["id"],
            )
            for path in loaded.query(found["cypher"])["p"]
        ]
        assert sorted(drawn) == sorted(edges)
    assert loaded.explain("food1", CITIZEN, "food2", model=model)["confidence"] < 0.05


def test_popularity_is_named_where_it_is_the_reason(kb, write):
    pick = random.Random(0).random
    facts = [(f"p{i}", "friend", f"p{i + 1}") for i in range(0, 600, 2)]
    facts += [
        (f"p{i}", "speaks", "English" if pick() < 0.9 else f"tongue{i % 9}") for i in range(60, 600)
    ]
    kb.load(write(facts))
    result = kb.complete("speaks", head=[f"p{i}" for i in range(60)], top=1, effort="fast")
    assert set(result.edges["tail"]) == {"English"}
    assert pd.Series(result.edges["evidence"].sum()).str.contains("% of the score").all()
    assert all(
        any(x.startswith("popularity gives") for x in lines) for lines in result.edges["evidence"]
    )
