"""Kills, a full disk, and rivals. Then repeating the command gives the undisturbed result."""

import contextlib
import logging
import resource
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from pathkb import KnowledgeBase, PathkbError
from pathkb.flow import train
from pathkb.models.model import Model
from pathkb.output import spool
from pathkb_cypher.database import Database
from pathkb_cypher.local.server import LocalServer
from pathkb_loaders import writers

OPTIONS = {"walker": "snapshot", "effort": "fast", "min_confidence": 0.3}
MINE = "MATCH (n:Mine) RETURN n.note AS note"

# Runs a command with small batches, and dies at a query's second batch or when training begins.
DOOMED = """
import os, sys
from pathkb.cli.main import main
from pathkb.output import spool
from pathkb_cypher.database import Database
from pathkb_loaders import writers

point, seen, write = sys.argv.pop(1), [], Database.write
spool.BATCH, writers.BATCH = 5, 200

def die(*_):
    os.kill(os.getpid(), 9)

def counted(db, query, *rest, **parameters):
    seen.append(query)
    return die() if seen.count(point) == 2 else write(db, query, *rest, **parameters)

Database.write = counted
if point == "training":
    from pathkb.flow import train
    train.fit_default = die
main()
"""


def at_second(query, act, patch):
    seen, write = [], Database.write

    def counted(db, name, *rest, **parameters):
        seen.append(name)
        if name == query and seen.count(query) == 2:
            act()
        return write(db, name, *rest, **parameters)

    patch.setattr(Database, "write", counted)


def assert_unfinished_and_then_finished(kb, world, caplog):
    ((run, state, written),) = kb.runs()[["run", "state", "written"]].to_numpy()
    assert state == "unfinished"
    assert 0 < written == len(kb.inferred()) < len(world.held_out)
    with caplog.at_level(logging.INFO, "pathkb"):
        result = kb.complete("citizen of", **OPTIONS)
    assert "Using the edges" in caplog.text
    assert (result.run, result.written, result.retired) == (run, len(world.held_out), 0)
    assert kb.runs()["state"].tolist() == ["finished"]
    found = kb.inferred()[["head", "relation", "tail"]].to_numpy().tolist()
    assert sorted(map(tuple, found)) == sorted(world.held_out)
    assert kb.stats()["facts"] == len(world.known)
    assert kb.query(MINE)["note"].tolist() == ["kept"]


def test_pathkb_is_killed_in_each_stage(kb, own_server, write, world, tmp_path, caplog):
    def doomed(point, *arguments):
        done = subprocess.run(
            [sys.executable, "-c", DOOMED, point, *map(str, arguments), "--yes"],
            cwd=tmp_path,
            env=own_server | {"PATHKB_WORKSPACE": "workspace"},
            capture_output=True,
            text=True,
        )
        assert done.returncode == -signal.SIGKILL, done.stderr
        return done.stderr

    kb.query("CREATE (:Mine {note: 'kept'})", write=True)
    doomed("load_facts", "load", facts := write(world.known))
    assert 0 < kb.load(facts).new_facts < len(world.known)

    command = ["complete", "--relation=citizen of", "--walker=snapshot", "--effort=fast"]
    doomed("training", *command, "--min-confidence=0.3")
    assert kb.runs().empty
    assert "Using the paths" in doomed("write_inferred", *command, "--min-confidence=0.3")
    assert_unfinished_and_then_finished(kb, world, caplog)
    left = [path.name for path in (tmp_path / "workspace").rglob("*") if path.is_dir()]
    assert [name for name in left if name.startswith((".", "paths", "edges", "graph"))] == []


def test_the_server_is_killed_in_each_stage(write, world, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(writers, "BATCH", 200)
    monkeypatch.setattr(spool, "BATCH", 5)
    facts, fit = write(world.known), train.fit_default

    def kill():
        process = LocalServer(tmp_path / "own/neo4j").process.find()
        process.kill()
        psutil.wait_procs([process])

    @contextlib.contextmanager
    def failing():
        with (
            KnowledgeBase(workspace=tmp_path / "own") as kb,
            monkeypatch.context() as patch,
            pytest.raises(PathkbError, match=r"Repeat the command|Cannot reach"),
        ):
            yield kb, patch

    with failing() as (kb, patch):
        kb.query("CREATE (:Mine {note: 'kept'})", write=True)
        at_second("load_facts", kill, patch)
        kb.load(facts)
    with failing() as (kb, patch):
        assert 0 < kb.load(facts).new_facts < len(world.known)
        patch.setattr(train, "fit_default", lambda *given: (kill(), fit(*given))[1])
        kb.complete("citizen of", **OPTIONS)
    monkeypatch.delattr(train, "fit_default")  # the model was finished without the server
    with failing() as (kb, patch), caplog.at_level(logging.INFO, "pathkb"):
        at_second("write_inferred", kill, patch)
        kb.complete("citizen of", **OPTIONS)
    with KnowledgeBase(workspace=tmp_path / "own") as kb:
        assert_unfinished_and_then_finished(kb, world, caplog)

        # The local server's graph is kept between commands, and never stale.
        caplog.clear()
        (model,) = (tmp_path / "own/models").iterdir()
        kb.complete("citizen of", model=model, dry_run=True)
        kb.query("MATCH (n {id: 'p0'}) DETACH DELETE n", write=True)
        assert "p0" not in set(kb.complete("citizen of", model=model, dry_run=True).edges["head"])
        with caplog.at_level(logging.INFO, "pathkb"):
            kb.complete("citizen of", model=model, dry_run=True)
        assert caplog.text.count("Using the graph") == 1


@contextlib.contextmanager
def disk_full_at(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        with pytest.raises((OSError, PathkbError), match="too large"):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_full_disk_leaves_the_old_files_and_no_half_of_a_new_one(
    loaded, complete, model, world, write, tmp_path
):
    def files():
        found = (path for path in tmp_path.rglob("*") if path.is_file() and path.suffix != ".lock")
        return {path: path.read_bytes() for path in found}

    more, stored = write([("x", "r", "y")]), Model.load(model)
    stored.save(tmp_path / "model")
    complete("citizen of", out=tmp_path / "edges.csv")
    written = complete("citizen of").written
    before, stats = files(), loaded.stats()
    for size, command in (
        (1_000, lambda: loaded.load(more)),
        (1_000, lambda: complete("citizen of")),  # in inferring
        (20_000, lambda: loaded.train("citizen of", walker="snapshot")),  # in walking
        (20_000, lambda: loaded.paths(tmp_path / "paths", "citizen of", walker="snapshot")),
        (1_000, lambda: stored.save(tmp_path / "model")),
        (1_000, lambda: loaded.export(tmp_path / "edges.csv")),
        (1_000, lambda: loaded.report(tmp_path / "report.html")),
    ):
        with disk_full_at(size):
            command()
        assert (files(), loaded.stats()) == (before, stats)
    assert complete("citizen of").written == written == len(world.held_out)


def test_two_runs_at_once_do_not_mix_their_edges(loaded, complete, monkeypatch):
    monkeypatch.setattr(spool, "BATCH", 2)
    with ThreadPoolExecutor() as pool:
        asked = [{"min_confidence": 0.3}, {"top": 1}]
        results = list(pool.map(lambda options: complete("citizen of", **options), asked))
    runs = loaded.runs()
    last = next(result for result in results if result.run == runs["run"][0])
    assert runs["finished"][1] <= runs["started"][0]
    assert loaded.inferred()["run"].tolist() == [last.run] * last.written


def test_a_writer_that_has_lost_the_lock_stops(loaded, complete, db, monkeypatch):
    def free_the_lock():
        db.driver.execute_query(
            """SHOW TRANSACTIONS YIELD transactionId AS id, metaData WHERE metaData.app = 'pathkb'
            TERMINATE TRANSACTIONS id YIELD message RETURN message"""
        )

    monkeypatch.setattr(spool, "BATCH", 5)
    at_second("write_inferred", free_the_lock, monkeypatch)
    with pytest.raises(PathkbError, match="broke while writing"):
        complete("citizen of")
    assert loaded.runs()["state"].tolist() == ["unfinished"]
