import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
import torch
from hypothesis import settings

import pathkb
from pathkb.flow.train import Trainer
from pathkb.models.device import one_thread
from pathkb.workspace import Workspace
from pathkb_cypher.local.server import LocalServer
from pathkb_cypher.schema import Schema
from pathkb_cypher.session import Session
from samples import World, graph_of, plan_of

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# The tests start their own server, and must never reach the one that the environment names.
for name in [name for name in os.environ if name.startswith(("NEO4J_", "PATHKB_WORKSPACE"))]:
    del os.environ[name]


@pytest.fixture(scope="session")
def shared_workspace(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("shared"))


@pytest.fixture(scope="session")
def address(shared_workspace):
    with LocalServer(shared_workspace.server).use() as address:
        yield address


@pytest.fixture(scope="session")
def shared_db(shared_workspace, address):
    session = Session(shared_workspace.local_server, None, Schema(), True)
    yield session.db
    session.close()


@pytest.fixture
def db(shared_db):
    """The shared server, emptied."""
    shared_db.driver.execute_query("MATCH (n) DETACH DELETE n")
    return shared_db


@pytest.fixture
def kb(db, tmp_path):
    return pathkb.KnowledgeBase(
        db.driver, workspace=tmp_path / "workspace", config=tmp_path / "pathkb.toml", yes=True
    )


@pytest.fixture
def write(tmp_path):
    """Writes rows as a tab-separated file, or text or bytes as they are."""

    def write(content, name=None):
        path = tmp_path / (name or f"file{len(list(tmp_path.iterdir()))}.tsv")
        if not isinstance(content, str | bytes):
            content = "".join("\t".join(map(str, row)) + "\n" for row in content)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="session")
def world():
    return World()


@pytest.fixture(scope="session")
def model(world, tmp_path_factory):
    """Of all the world's relations, trained once."""
    plan = plan_of(
        graph := graph_of(world.known), sorted(graph.relations), "default", effort="fast"
    )
    trainer = Trainer(Workspace(tmp_path_factory.mktemp("model")), torch.device("cpu"), 0, {})
    with one_thread():
        return trainer.from_plan(plan)


@pytest.fixture
def loaded(kb, write, world):
    kb.load(write(world.known), names=write(world.names))
    return kb


@pytest.fixture
def complete(kb, model):
    """Completes with the shared model."""
    return partial(kb.complete, model=model, walker="snapshot")


@pytest.fixture
def cli(tmp_path):
    """Runs the installed command in the test's folder. With wait=False, gives the process."""

    def run(*arguments, wait=True, stdin=subprocess.DEVNULL, **environment):
        process = subprocess.Popen(
            [Path(sys.executable).with_name("pathkb"), *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | {name: str(value) for name, value in environment.items()},
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        if not wait:
            return process
        out, err = process.communicate(timeout=300)
        assert "Traceback" not in err
        return subprocess.CompletedProcess(arguments, process.returncode, out, err)

    return run


@pytest.fixture
def own_server(address, db):
    """The environment of a user whose own server is the shared one."""
    return {"NEO4J_URI": address.uri, "NEO4J_PASSWORD": address.password}
