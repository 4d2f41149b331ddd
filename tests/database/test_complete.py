import re

import pytest

from pathkb import PathkbError
from pathkb.graph import stored
from samples import World, random_facts

CITIZEN = "citizen of"
WRITTEN = """MATCH (a)-[r:INFERRED]->(b) WHERE r.evidence IS NOT NULL
RETURN [a.id, r.relation, b.id] AS fact, r.confidence AS confidence, r.evidence AS evidence,
       r.run AS run ORDER BY fact"""


def written(kb):
    return {tuple(fact) for fact in kb.query(WRITTEN)["fact"]}


def hops(path):
    parts = re.split(r" (<?-[a-z ]+->?) ", path.replace("Person ", "p"))
    for here, arrow, there in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
        head, tail = (there, here) if arrow[0] == "<" else (here, there)
        yield head, arrow.strip("<->"), tail


def test_missing_facts_are_written_with_evidence_that_exists(loaded, world):
    result = loaded.complete(CITIZEN, walker="cypher")
    assert written(loaded) == set(world.held_out)
    assert result.written == loaded.stats()["inferred"] == len(world.held_out)
    for (head, _, tail), confidence, evidence, run in loaded.query(WRITTEN).to_numpy():
        assert 0.5 <= confidence < 1
        assert run == result.run
        assert evidence[0].startswith(f"Person {head[1:]} -born in-> ")
        for path in evidence:
            assert path.endswith(f" {tail}")
            assert set(hops(path)) <= set(world.known)


def test_both_walkers_train_the_same_model(loaded):
    weights = [
        (loaded.train(CITIZEN, walker=walker, device="cpu") / "weights.safetensors").read_bytes()
        for walker in ("cypher", "snapshot")
    ]
    assert weights[0] == weights[1]


def test_a_second_run_doubles_nothing_and_retires_only_what_no_longer_holds(loaded, write, world):
    loaded.query(
        """MATCH (a {id: 'p10'}), (b {id: $country})
        CREATE (a)-[:INFERRED {relation: 'citizen of', run: 'theirs'}]->(b),
               (a)-[:INFERRED {relation: 'likes', run: 'pathkb-other'}]->(b)""",
        {"country": world.held_out[1][2]},
        write=True,
    )
    first = loaded.complete(CITIZEN, walker="snapshot")
    trained = (first.model / "model.json").stat().st_mtime_ns
    second = loaded.complete(CITIZEN, walker="snapshot")
    assert (second.model / "model.json").stat().st_mtime_ns == trained
    assert loaded.query(WRITTEN)["run"].tolist() == [second.run] * first.written

    loaded.load(write(world.held_out[:1]))
    assert loaded.complete(CITIZEN, walker="snapshot").model != first.model
    assert written(loaded) == set(world.held_out[1:])
    others = loaded.query("MATCH ()-[r:INFERRED]->() WHERE r.evidence IS NULL RETURN r.run AS run")
    assert sorted(others["run"]) == ["pathkb-other", "theirs"]
    assert loaded.query("MATCH (r:PathkbRun) RETURN r.state AS s")["s"].tolist() == ["finished"] * 3


def test_a_dry_run_writes_nothing_and_never_proposes_a_known_fact(loaded, world):
    result = loaded.complete(min_confidence=0, dry_run=True, walker="snapshot")
    proposed = set(result.edges[["head", "relation", "tail"]].itertuples(index=False, name=None))
    assert proposed >= set(world.held_out)
    assert not proposed & set(world.known)
    assert all(result.edges["evidence"].map(len))
    assert (result.run, result.written, loaded.stats()["inferred"]) == (None, 0, 0)


def test_a_twin_under_a_reverse_relation_does_not_mask_the_rule(kb, write, world):
    twins = [(tail, "has citizen", head) for head, name, tail in world.known if name == CITIZEN]
    kb.load(write(world.known + twins))
    kb.complete([CITIZEN, "has citizen"], walker="snapshot")
    reverse = {(tail, "has citizen", head) for head, _, tail in world.held_out}
    assert written(kb) == set(world.held_out) | reverse


def test_a_symmetric_fact_is_evidence_where_such_facts_go_missing_singly(kb, write):
    there = [(f"a{i}", "married", f"b{i}") for i in range(300)]
    back = [(b, name, a) for a, name, b in there]
    kb.load(write(there + back[40:]))
    kb.complete()
    assert written(kb) == set(back[:40])


def test_text_is_evidence(kb, write, world):
    citizens = [fact for fact in world.known if fact[1] == CITIZEN]
    text = [(head, "grew up in", tail) for head, _, tail in citizens + world.held_out]
    kb.load(write(citizens), text=write(text))
    edges = kb.complete(walker="snapshot").edges
    assert written(kb) == set(world.held_out)
    assert all(' -"grew up in"-> ' in evidence[0] for evidence in edges["evidence"])


def test_nothing_is_written_on_random_edges(kb, write):
    kb.load(write(random_facts(200, 3, 1500)))
    result = kb.complete(walker="snapshot")
    assert (result.written, len(result.best), kb.stats()["inferred"]) == (0, 5, 0)


def test_too_little_to_learn_from(kb, write):
    with pytest.raises(PathkbError, match="no facts"):
        kb.complete()
    kb.load(write((f"a{i}", "r", f"b{i}") for i in range(23)))
    with pytest.raises(PathkbError, match="too little to learn"):
        kb.complete()


def test_predict_from_either_end_by_id_or_name(loaded, write, world, caplog):
    head, _, tail = world.held_out[1]
    answers = loaded.predict(head="person 10", relation=CITIZEN, top=2, walker="snapshot")
    assert (answers["head"][0], answers["tail"][0]) == (head, tail)
    assert len(answers) <= 2
    assert answers["confidence"].is_monotonic_decreasing
    assert answers.equals(loaded.predict(head=head, relation=CITIZEN, top=2, walker="cypher"))

    lacking = {person for person, _, country in world.held_out if country == tail}
    heads = loaded.predict(tail=tail, relation=CITIZEN, top=len(lacking))
    assert set(heads["head"]) == lacking
    assert all(path.endswith(f" {tail}") for path in heads["evidence"][0])
    assert "changed" not in caplog.text

    loaded.load(write([("newcomer", "born in", "city3")]))
    assert loaded.predict(head="newcomer", relation=CITIZEN)["tail"][0] == "country3"
    assert "The graph has changed" in caplog.text


def test_an_unclear_entity_or_relation_gets_help(loaded, write):
    loaded.load(names=write([("city1", "Springfield"), ("city2", "Springfield")]))
    with pytest.raises(PathkbError, match="city1, city2"):
        loaded.predict(head="Springfield", relation="in")
    with pytest.raises(PathkbError, match="Nearest: Springfield"):
        loaded.predict(head="Sprangfeld", relation="in")
    with pytest.raises(PathkbError, match="Nearest: citizen of"):
        loaded.complete("citizen")


def test_a_large_graph_finds_names_by_their_index(kb, db, write, monkeypatch):
    names = [("a", "Éire McCoy"), ("b", "éire mccoy"), ("c", "Éire McCoy Jr"), ("d", "USA")]
    kb.load(write([("a", "r", "b"), ("c", "r", "d")]), names=write(names))
    monkeypatch.setattr(stored, "SCANNED", 0)
    lookup = stored.Lookup(db, ["Éire McCoy", "usa", "ÉIRE MCCOY", "Éire McCoj", "Éire"])
    assert [lookup.id(text, ()) for text in ("Éire McCoy", "usa")] == ["a", "d"]
    assert not lookup.has("Éire")
    with pytest.raises(PathkbError, match=r"2 entities go by .*: a, b"):
        lookup.id("ÉIRE MCCOY", ())
    with pytest.raises(PathkbError, match=r"Nearest: .ire .c.oy"):
        lookup.id("Éire McCoj", ())


def test_a_model_fits_another_graph(loaded, write):
    model = loaded.train(CITIZEN, walker="snapshot")
    loaded.query("MATCH (n:Entity) DETACH DELETE n", write=True)
    other = World(100, prefix="x")
    loaded.load(write([*other.known, ("xp1", "a new relation", "xp2")]))
    assert loaded.complete(model=model).model == model
    assert written(loaded) == set(other.held_out)


def test_the_papers_methods_complete_and_keep_their_own_models(loaded, world):
    results = [loaded.complete(CITIZEN, method="rnn+pra-b", epochs=3, walker="cypher")]
    assert written(loaded) == set(world.held_out)
    assert all(" -born in-> " in paths[0] for paths in results[0].edges["evidence"])
    for options in ({"method": "rnn+pra-b"}, {"method": "random"}):
        results.append(loaded.complete(CITIZEN, walker="snapshot", dry_run=True, **options))
    assert results[0].model == results[1].model != results[2].model
    assert results[2].edges.empty


def test_zero_shot_completes_a_relation_from_what_others_taught(kb, write):
    # Each relation has a phrase that says the same, and every pair of a group is "near".
    pairs = [(r, f"h{r}-{i}", i) for r in range(6) for i in range(200)]
    facts = [(head, f"r{r}", f"t{r}-{i}") for r, head, i in pairs]
    text = [(head, f"says {name}", tail) for head, name, tail in facts]
    text += [(head, "near", f"t{r}-{(i + d) % 200}") for r, head, i in pairs for d in (1, 2)]
    kb.load(write(facts[20:]), text=write(text))
    edges = kb.complete("r0", method="zero-shot", epochs=3, walker="snapshot").edges
    assert written(kb) == set(facts[:20])
    assert all('-"says r0"->' in paths[0] for paths in edges["evidence"])


def test_rules_have_support_and_real_examples(loaded, world):
    for method in ("default", "rnn"):
        rules = loaded.rules(CITIZEN, method=method, walker="snapshot")
        best = rules.iloc[0]
        assert (best["path"], best["seen"], best["support"]) == ("-born in-> -in->", True, 270)
        assert rules["seen"].is_monotonic_decreasing
        assert all(set(hops(example)) <= set(world.known) for example in rules["example"])


@pytest.mark.parametrize("walker", ["cypher", "snapshot"])
def test_predict_sees_a_write_by_someone_else(loaded, db, walker):
    loaded.train(CITIZEN, walker="snapshot")
    for city in (1, 2):
        db.driver.execute_query(
            """MATCH (p {id: 'p10'})-[old:`born in`]->(), (city {id: $city})
            DELETE old CREATE (p)-[:`born in`]->(city)""",
            city=f"city{city}",
        )
        assert (
            loaded.predict(head="p10", relation=CITIZEN, walker=walker)["tail"][0]
            == f"country{city}"
        )
