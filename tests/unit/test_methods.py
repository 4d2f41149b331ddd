"""One contract for the scorers of all methods."""

import numpy as np
import pytest
import torch

from pathkb.dataset.export import export
from pathkb.dataset.pairs import ends
from pathkb.evaluate.precision import precision_figures
from pathkb.flow.train import systems_on
from pathkb.graph.edges import NO_FACTS, NO_PAIRS
from pathkb.infer.evidence import ground
from pathkb.models.default.fit import fit_default
from pathkb.models.device import one_thread
from pathkb.models.model import Model
from pathkb.settings import DEFAULT, PAPER
from samples import World, frame, graph_of, ids, plan_of, walker_of

CITIZEN = "citizen of"
WORLD = World()
GRAPH = graph_of(WORLD.known)
WALKER, STEP = walker_of(GRAPH), GRAPH.vocabulary.step(CITIZEN)
PAIRS = frame(pair[:3] for pair in WORLD.pairs).assign(label=[bool(p[3]) for p in WORLD.pairs])


@pytest.fixture(scope="module")
def scorers(tmp_path_factory):
    with one_thread():
        plan = plan_of(GRAPH, [CITIZEN], DEFAULT)
        dataset = export(plan, NO_FACTS, tmp_path_factory.mktemp("export"))
        default = fit_default(plan, dataset, torch.device("cpu"))
        paper = systems_on(plan_of(GRAPH, [CITIZEN], "rnn", epochs=3), PAPER, NO_PAIRS)
        yield {DEFAULT: default, **paper}


@pytest.fixture(params=[DEFAULT, *PAPER])
def method(request):
    return request.param


def totals(scorer, pairs=PAIRS):
    return scorer.score(WALKER, STEP, *ends(pairs)).total


def test_a_planted_rule_is_learned(scorers, method):
    precision = precision_figures(PAIRS, totals(scorers[method]))["map"]
    if method == "random":
        assert precision < 0.6
    elif method != "zero-shot":  # no other relation of this graph follows a rule
        assert precision > 0.99


def test_a_score_does_not_depend_on_what_else_is_asked(scorers, method):
    together = totals(scorers[method])
    assert totals(scorers[method], PAIRS[::-1]) == pytest.approx(together[::-1], abs=1e-3)
    assert totals(scorers[method], PAIRS[40:41]) == pytest.approx(together[40:41], abs=1e-3)


@pytest.mark.parametrize("inverse", [False, True])
def test_candidates_are_new_and_score_as_if_they_were_asked(scorers, method, inverse):
    sources = ids("country1", "country2") if inverse else ids("p10", "p11", "nobody")
    found = scorers[method].score(WALKER, STEP + inverse, sources)
    asked = sources[found.query], found.entities.ids(found.target)
    facts = {(head, CITIZEN, tail) for head, tail in zip(*asked[:: 1 - 2 * inverse], strict=True)}
    assert facts & set(WORLD.held_out)
    assert not facts & set(WORLD.known)
    again = scorers[method].score(WALKER, STEP + inverse, *asked)
    assert again.total == pytest.approx(found.total, abs=1e-3)
    assert ((found.chance >= 0) & (found.chance <= 1)).all()

    rows = np.flatnonzero(found.owner >= 0)
    for owner, (entities, steps) in zip(found.owner[rows], ground(found, rows), strict=True):
        assert (entities[0], entities[-1]) == (asked[inverse][owner], asked[not inverse][owner])
        for here, step, there in zip(entities, steps, entities[1:], strict=False):
            edge = (here, GRAPH.vocabulary.name(step), there)
            assert edge[:: 1 - 2 * (step & 1)] in WORLD.known


def test_the_largest_share_is_the_rules(scorers, method):
    scores = scorers[method].score(WALKER, STEP, *ends(PAIRS[:1]))
    rows = np.flatnonzero(scores.owner >= 0)
    steps = scores.spell(rows[[scores.share[rows].argmax()]])[0]
    if method == "random":
        assert not scores.share.any()
    elif method != "zero-shot":
        path = [GRAPH.vocabulary.arrow(step) for step in steps[0] if step >= 0]
        assert path[0] == "-born in->"
        assert scorers[method].has_seen(STEP, steps).all()
    assert not scorers[method].has_seen(STEP, np.array([[STEP, STEP]])).any()


def test_a_saved_model_scores_the_same(scorers, method, tmp_path):
    scorer = scorers[method]
    manifest = scorer.pooler.manifest if method == DEFAULT else scorer.manifest
    Model(manifest, scorer, np.empty(0, np.uint64)).save(tmp_path / "model")
    loaded = Model.load(tmp_path / "model")
    assert loaded.manifest == manifest
    assert (totals(loaded.scorer) == totals(scorer)).all()


@pytest.mark.parametrize("name", PAPER[:-1])
def test_the_papers_methods_put_a_pair_with_no_path_last(scorers, name):
    assert scorers[name].score(WALKER, STEP, ids("nobody"), ids("country1")).total == [-np.inf]
