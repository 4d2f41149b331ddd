"""What earlier releases stored. Each archive has a model of `World(100)`, and the proposals that
the release made with it. The first also has an export."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from pathkb import KnowledgeBase
from pathkb.infer.assess import Scope
from pathkb.infer.inference import Inference
from pathkb.models.model import Model
from samples import World, graph_of, walker_of

WORLD = World(100)


def unpacked(version, folder):
    shutil.unpack_archive(Path(__file__).parents[1] / f"stored/format-{version}.tar.gz", folder)
    return folder


def proposals(model, least):
    graph = graph_of(WORLD.known)
    inference = Inference(
        Model.load(model), walker_of(graph), lambda ids: {i: i for i in ids}, None
    )
    edges = pd.concat(inference.complete(Scope(["citizen of"], least), graph.entities))
    edges = edges[edges["confidence"] >= least]
    return edges.set_index(["head", "relation", "tail"])["confidence"].to_dict()


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_model_proposes_what_it_did(version, tmp_path):
    stored = unpacked(version, tmp_path)
    then = pd.read_csv(stored / "proposals.tsv", sep="\t", index_col=[0, 1, 2])["confidence"]
    assert proposals(stored / "model", 0.05) == pytest.approx(then.to_dict(), abs=1e-4)


@pytest.mark.parametrize("method", ["default", "pra"])
def test_an_export_of_format_1_trains(tmp_path, method):
    stored = unpacked(1, tmp_path)
    model = KnowledgeBase(workspace=stored / "workspace").train(
        paths=stored / "export", method=method
    )
    assert proposals(model, 0.3).keys() == set(WORLD.held_out)
