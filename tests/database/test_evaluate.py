import pytest

from pathkb import PathkbError
from samples import World


def test_a_planted_rule_ranks_first_and_no_query_is_dropped(kb, write, world):
    kb.load(write(world.known))
    before = kb.stats()
    figures = kb.evaluate(write([*world.held_out, ("nobody", "citizen of", "country1")]))
    assert (figures["queries"], figures["unranked"]) == (62, 2)
    assert figures["mrr"] == figures["hits@1"] == 60 / 62
    assert kb.stats() == before


def test_test_facts_in_the_graph_reach_no_model(kb, write, world, tmp_path):
    test = [fact for fact in world.known if fact[1] == "likes"][:40]
    test.append(("new", "likes", "food1"))

    def evaluate(**options):
        figures = kb.evaluate(write(test), walker="snapshot", device="cpu", **options)
        models = (tmp_path / "workspace/models").glob("*/weights.safetensors")
        newest = max(models, key=lambda file: file.stat().st_mtime_ns)
        weights = newest.read_bytes()
        (newest.parent / "model.json").unlink()
        return figures["mrr"], weights

    kb.load(write(sorted(set(world.known) - set(test))))
    honest = evaluate()
    kb.load(write(test))
    kb.train("likes", walker="snapshot")  # this model saw them
    assert evaluate() == honest
    assert evaluate(valid=write(test)) == honest
    assert honest[0] < 0.3  # what people like is random


def test_pairs_in_any_order_and_layout_give_the_same_figures(kb, write, world):
    kb.load(write(world.known))
    pairs = [
        *world.pairs,
        ("nobody", "citizen of", "country1", 1),
        ("nobody", "citizen of", "x", 0),
    ]
    options = {"method": ["pra-b", "random"], "walker": "snapshot"}
    figures = kb.evaluate(pairs=write(pairs), **options)
    assert figures["map_per_head"] == pytest.approx((30 + 0.75) / 31)  # with no path, they tie last
    assert figures["per_relation"]["citizen of"]["true"] == 31
    assert figures["settings"]["path_length"] == 4

    rows = (f"{'TRUE' if label else '-1'};{t};{h};{r}\n" for h, r, t, label in pairs[::-1])
    other = kb.evaluate(pairs=write("Label;Object;Subject;Predicate\n" + "".join(rows)), **options)
    assert other["methods"] == figures["methods"]
    with pytest.raises(PathkbError, match="line 2: the label is not"):
        kb.evaluate(pairs=write([pairs[0], ("a", "r", "b", "maybe")]))


def test_test_pairs_in_the_graph_are_hidden_with_their_twins(kb, write, world):
    def evaluate():
        return kb.evaluate(pairs=write(world.pairs), method="rnn", epochs=2, walker="snapshot")

    def with_twins(facts):
        return facts + [(t, "has citizen", h) for h, name, t in facts if name == "citizen of"]

    kb.load(write(with_twins(world.known)))
    honest = evaluate()
    kb.load(write(with_twins(world.held_out)))
    figures = evaluate()
    assert (honest["hidden_facts"], figures["hidden_facts"], figures["hidden_twins"]) == (0, 30, 30)
    assert figures["methods"] == honest["methods"]


@pytest.mark.parametrize("method", ["default", "pra"])
def test_labelled_pairs_teach_a_relation_that_the_graph_lacks(kb, write, world, method):
    kb.load(write(fact for fact in world.known if fact[1] != "citizen of"))
    true = [fact for fact in world.known if fact[1] == "citizen of"]
    told = [(*fact, 1) for fact in true]
    told += [(h, r, f"country{(int(t[-1]) + 3) % 10}", 0) for h, r, t in true]
    model = kb.train(pairs=write(told), method=method, walker="snapshot")
    figures = kb.evaluate(pairs=write(world.pairs), model=model, walker="snapshot")
    assert (figures["map"], figures["labelled_pairs"]) == (1, True)
    with pytest.raises(PathkbError, match="learned from 5 of the test facts"):
        kb.evaluate(pairs=write(told[:5]), model=model)


def test_with_no_test_file_it_holds_facts_out(kb, write, world, caplog):
    kb.load(write(world.known))
    caplog.set_level("INFO", "pathkb")
    figures = kb.evaluate(relations="citizen of", method=["pra", "default"], walker="snapshot")
    held_out = figures["hidden_facts"]
    assert f"holds out {held_out} of 270 facts" in caplog.text
    assert figures["queries"] == 2 * figures["per_relation"]["citizen of"]["true"] == 2 * held_out
    assert figures["per_relation"]["citizen of"]["false"] == 12 * held_out
    for each in figures["methods"].values():
        assert each["map_per_head"] == 1
        assert each["mrr"] > 0.6  # the citizens that the graph lacks compete


def test_a_model_is_tested_on_a_graph_of_other_entities(kb, write, world):
    kb.load(write(world.known))
    model = kb.train("citizen of", walker="snapshot")
    kb.query("MATCH (n:Entity) DETACH DELETE n", write=True)
    other = World(100, prefix="x")
    kb.load(write(other.known))
    assert kb.evaluate(write(other.held_out), model=model, walker="snapshot")["mrr"] == 1
