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
