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
from pathkb_cypher.local.jars import verified_jars
from pathkb_cypher.local.process import SERVER_CLASS, ServerProcess
from pathkb_cypher.local.server import LocalServer
from pathkb_cypher.schema import Schema
from pathkb_cypher.session import Session
from samples import World, graph_of, plan_of, trained

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# The tests start their own server, and must never reach the one that the environment names.
for name in [name for name in os.environ if name.startswith(("NEO4J_", "PATHKB_WORKSPACE"))]:
    del os.environ[name]
os.environ["JAVA_TOOL_OPTIONS"] = "-XX:TieredStopAtLevel=1"  # they end before more would pay


def pytest_addoption(parser):
    parser.addoption("--jars", help="Share a Neo4j of 2025 or later: a list from pin_jars.py.")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One process has the shared server, and the other runs the tests that do without it."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group(str("address" in item.fixturenames)))


class LaterRelease(ServerProcess):
    MAIN = "org.neo4j.server.Neo4jCommunity"

    def __init__(self, home, jars):
        super().__init__(home)
        self.jars = verified_jars(jars)

    def find(self, main=None):
        return super().find(self.MAIN)

    def _configure(self):
        super()._configure()
        with self._conf.open("a") as conf:  # or it would call out, and broadcast
            conf.write("dbms.fleet_manager.enabled=false\nserver.fleet_discovery.enabled=false\n")

    def _java(self, _, main, *arguments):
        return super()._java(self.jars, self.MAIN if main == SERVER_CLASS else main, *arguments)


@pytest.fixture(scope="session")
def shared_workspace(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("shared"))


@pytest.fixture(scope="session")
def shared_server(shared_workspace, pytestconfig):
    server = LocalServer(shared_workspace.server)
    if jars := pytestconfig.getoption("--jars"):
        server.process = LaterRelease(shared_workspace.server, Path(jars))
    return server


@pytest.fixture(scope="session")
def address(shared_server):
    with shared_server.use() as address:
        yield address


@pytest.fixture(scope="session")
def shared_db(address):
    session = Session(address, None, Schema(), True)
    yield session.writable_graph()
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
        return trained(trainer, plan)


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
