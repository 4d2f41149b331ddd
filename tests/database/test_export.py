import json

import pandas as pd
import pytest

from pathkb import KnowledgeBase, PathkbError


@pytest.fixture
def export(kb, write, world, tmp_path):
    kb.load(write(world.known))
    kb.paths(tmp_path / "export", "citizen of", walker="snapshot")
    return tmp_path / "export"


@pytest.fixture
def offline(tmp_path):
    return KnowledgeBase(workspace=tmp_path / "offline")


def test_an_export_trains_the_same_model_with_no_database(kb, export, offline, tmp_path):
    models = [offline.train(paths=export, device="cpu"), kb.train("citizen of", device="cpu")]
    assert not (tmp_path / "offline/neo4j").exists()
    assert {file.name for file in models[0].iterdir()} == {"model.json", "weights.safetensors"}
    for name in ("model.json", "weights.safetensors"):
        assert (models[0] / name).read_bytes() == (models[1] / name).read_bytes()


def test_labels_are_right_and_no_fact_is_its_own_evidence(export, world):
    rows, types = pd.read_parquet(export / "paths"), pd.read_parquet(export / "types.parquet")
    assert rows["label"].sum() > 300
    for row in rows.itertuples():
        head, tail = (row.target, row.source) if row.inverse else (row.source, row.target)
        assert row.label == ((head, row.relation, tail) in world.known)
        if row.label:
            paths = set(types["path"][[path["type"] for path in row.paths]])
            assert paths & {"-born in-> -in->", "<-in- <-born in-"}
            assert not paths & {"-citizen of->", "<-citizen of-", "any other edge"}


def test_an_export_replaces_only_an_export(kb, export):
    kb.paths(export, "in", walker="snapshot")
    (export / "notes.txt").write_text("mine")
    with pytest.raises(PathkbError, match="other files"):
        kb.paths(export, "citizen of")
    assert json.loads((export / "manifest.json").read_text())["relations"] == ["in"]


def test_a_damaged_or_later_export_is_refused(export, offline):
    shard = export / "paths/00001.parquet"
    shard.write_bytes(shard.read_bytes()[:-20])
    with pytest.raises(PathkbError, match="not a whole path export"):
        offline.train(paths=export)
    (export / "manifest.json").write_text('{"format": 99}')
    with pytest.raises(PathkbError, match="format version 99"):
        offline.train(paths=export)
