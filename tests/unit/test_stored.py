"""What the first release stored. The archive has its export, its model of `World(100)`, and the
proposals that it made with that model."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from pathkb import KnowledgeBase
from pathkb.infer.inference import Inference
from pathkb.models.model import Model
from samples import World, graph_of, walker_of

WORLD = World(100)


@pytest.fixture
def stored(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "stored/format-1.tar.gz", tmp_path)
    return tmp_path


def proposals(model, least):
    graph = graph_of(WORLD.known)
    inference = Inference(
        Model.load(model), walker_of(graph), lambda ids: {i: i for i in ids}, None
    )
    edges = inference.complete(["citizen of"], graph.entities, least)
    return edges.set_index(["head", "relation", "tail"])["confidence"].to_dict()


def test_a_model_of_format_1_proposes_what_it_did(stored):
    then = pd.read_csv(stored / "proposals.tsv", sep="\t", index_col=[0, 1, 2])["confidence"]
    assert proposals(stored / "model", 0.05) == pytest.approx(then.to_dict(), abs=1e-4)


@pytest.mark.parametrize("method", ["default", "pra"])
def test_an_export_of_format_1_trains(stored, method):
    model = KnowledgeBase(workspace=stored / "workspace").train(
        paths=stored / "export", method=method
    )
    assert proposals(model, 0.3).keys() == set(WORLD.held_out)
