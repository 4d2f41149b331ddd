"""Tiny and lopsided graphs give a model or a plain message, whatever the method."""

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from pathkb import PathkbError
from pathkb.dataset.export import export
from pathkb.flow.train import systems_on
from pathkb.graph.edges import NO_FACTS, NO_PAIRS
from pathkb.infer.assess import Scope
from pathkb.infer.calibrate import calibrate
from pathkb.infer.inference import Inference
from pathkb.models.default.fit import fit_default
from pathkb.models.device import one_thread
from pathkb.models.model import Model
from pathkb.settings import DEFAULT
from samples import frame, graph_of, ids, plan_of, random_facts


def train(graph, method, folder):
    relations = sorted(graph.relations)
    if method != DEFAULT:
        plan = plan_of(graph, relations, method, epochs=1, max_path_types=3)
        return plan, systems_on(plan, [method], NO_PAIRS)[method]
    plan = plan_of(graph, relations, method, effort="fast")
    return plan, fit_default(plan, export(plan, NO_FACTS, folder), torch.device("cpu"))


@pytest.mark.parametrize("method", [DEFAULT, "rnn+pra-b", "zero-shot"])
@settings(max_examples=6)
@given(entities=st.integers(2, 12), count=st.integers(1, 25))
def test_a_tiny_graph_proposes_no_known_fact(tmp_path_factory, method, entities, count):
    facts = [*random_facts(entities, 2, count), ("e0", "once", "e1")]
    graph = graph_of(facts)
    try:
        with one_thread():
            plan, scorer = train(graph, method, tmp_path_factory.mktemp("export"))
    except PathkbError as error:
        assert "too little to learn" in str(error)
        return
    model = Model(plan.manifest, scorer, np.empty(0), plan.demand, calibrate(scorer, plan))
    inference = Inference(model, plan.walker, lambda _: {}, None)
    learned = list(filter(model.can_predict, graph.relations))
    scopes = Scope(learned), Scope(learned, top=2, tails=ids("e1", "nobody"))
    edges = pd.concat(table for one in scopes for table in inference.complete(one, graph.entities))
    judged = inference.judge(frame(fact for fact in facts if fact[1] in learned), explained=True)
    assert judged["known"].all()
    assert edges["confidence"].between(0, 0.99).all()
    assert not set(zip(edges["head"], edges["relation"], edges["tail"], strict=True)) & set(facts)
