import json
import os
import pty
import socket

import pytest

from pathkb import KnowledgeBase, PathkbError
from pathkb_cypher import connection


def test_the_first_write_lists_what_it_adds_and_needs_consent(cli, own_server, write, kb, tmp_path):
    facts = write([("a", "r", "b")])
    refused = cli("load", facts, **own_server)
    assert refused.returncode == 1
    assert "INFERRED" in refused.stderr
    assert "--yes" in refused.stderr
    assert kb.query("MATCH (n) RETURN n").empty

    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"y\n")
    assert cli("load", facts, stdin=terminal, **own_server).returncode == 0
    again = cli("load", write([("b", "r", "c")]), **own_server)
    assert f"Writing to database 'neo4j' of Neo4j at {own_server['NEO4J_URI']}" in again.stderr
    assert kb.stats()["facts"] == 2
    assert not (tmp_path / ".pathkb/neo4j").exists()


def test_an_env_file_goes_before_the_environment(cli, own_server, write):
    file = write("# Aura\r\n" + "".join(f"{k}={v}\r\n" for k, v in own_server.items()), "aura.txt")
    done = cli("stats", "--json", "--env-file", file, NEO4J_PASSWORD="other", NEO4J_DATABASE="no")
    assert json.loads(done.stdout)["facts"] == 0
    assert "sets no NEO4J_URI" in cli("stats", "--env-file", write("A=1"), **own_server).stderr


@pytest.fixture
def failure(own_server, monkeypatch, tmp_path):
    def message(**changes):
        for name, value in (own_server | changes).items():
            monkeypatch.setenv(name, value)
        with pytest.raises(PathkbError) as caught, KnowledgeBase(workspace=tmp_path) as kb:
            kb.stats()
        assert len(str(caught.value).splitlines()) <= 2
        assert "s3cret" not in str(caught.value)
        return str(caught.value)

    return message


def test_wrong_settings_are_named(failure):
    assert "NEO4J_PASSWORD" in failure(NEO4J_PASSWORD="s3cret")
    assert "NEO4J_PASSWORD" in failure(NEO4J_PASSWORD="")
    assert "NEO4J_DATABASE" in failure(NEO4J_DATABASE="absent")
    assert "no Neo4j address" in failure(NEO4J_URI="http://127.0.0.1:7474")
    assert "holds credentials" in failure(NEO4J_URI="bolt://me:s3cret@127.0.0.1")


@pytest.mark.parametrize(("scheme", "listens"), [("bolt", False), ("neo4j", False), ("bolt", True)])
def test_a_closed_or_silent_port_is_unreachable(failure, scheme, listens):
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listens:
            port.listen()
        assert "Cannot reach" in failure(NEO4J_URI=f"{scheme}://127.0.0.1:{port.getsockname()[1]}")


def test_a_server_that_is_too_old_is_refused(failure, monkeypatch):
    for agent in ("Neo4j/5.26.0", "Neo4j/5.27-aura", "Neo4j/2025.01.0"):
        connection.check_version(agent, "it")
    with pytest.raises(PathkbError, match=r"5\.26 or later"):
        connection.check_version("Neo4j/5.9.0", "it")
    monkeypatch.setattr(connection, "OLDEST", (9999, 0))
    assert "is Neo4j/" in failure()
