from pathkb.graph.edges import NO_FACTS
from pathkb.graph.split import assign_folds, find_with_twins
from samples import frame, graph_of

PAIRS = [(f"a{i}", f"b{i}") for i in range(400)]
PARENT = [(a, "parent", b) for a, b in PAIRS]
CHILD = [(b, "child", a) for a, b in PAIRS]


def hidden_together(facts, relation, valid=NO_FACTS):
    """The share of the pairs whose edges are all in one fold."""
    folds = assign_folds(graph_of(facts), [relation], valid, 0)
    fold = {(h, r, t): k for h, r, t, k in folds.itertuples(index=False)}
    by_pair = {}
    for head, name, tail in facts:
        by_pair.setdefault(frozenset((head, tail)), []).append(fold.get((head, name, tail)))
    shared = [found for found in by_pair.values() if len(found) > 1]
    return sum(len(set(found)) == 1 for found in shared) / len(shared)


def test_twins_that_never_stand_alone_are_hidden_together():
    assert hidden_together(PARENT + CHILD, "parent") == 1
    assert hidden_together(PARENT + [(b, "parent", a) for a, b in PAIRS], "parent") == 1


def test_a_twin_stays_where_the_graph_shows_that_facts_go_missing_singly():
    assert hidden_together(PARENT[40:] + CHILD, "parent") == 0
    assert hidden_together(PARENT + [(b, "parent", a) for a, b in PAIRS[40:]], "parent") < 0.2


def test_whole_pairs_are_hidden_if_held_out_pairs_are_never_joined():
    apart = frame((f"a{i}", "parent", f"b{i + 1}") for i in range(200))
    assert hidden_together(PARENT[40:] + CHILD, "parent", apart) == 1
    joined = frame((a, "knows", b) for a, b in PAIRS[:200])
    assert hidden_together(PARENT[40:] + CHILD, "parent", joined) == 0


def test_a_held_out_fact_in_the_graph_is_found_with_its_twin():
    others = [("a0", "knows", "b0"), ("x", "knows", "y")]
    wanted = frame([PARENT[0], ("x", "parent", "y")])
    found = find_with_twins(graph_of(PARENT + CHILD + others), wanted)
    assert found.to_numpy().tolist() == [list(PARENT[0]), list(CHILD[0])]


def test_hidden_facts_leave_no_trace_in_the_graph():
    secret = [("new", "unseen", "a0")]
    without, within = graph_of(PARENT), graph_of(secret + PARENT).without(frame(secret))
    assert within.fingerprint == without.fingerprint != graph_of(secret + PARENT).fingerprint
    assert within.vocabulary == without.vocabulary
    assert within.entities.hashes.tolist() == without.entities.hashes.tolist()
