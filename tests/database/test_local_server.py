"""The server's life cycle, which needs a server apart from the shared one."""

import json
import signal
import time

import psutil
import pytest

from pathkb import KnowledgeBase
from pathkb_cypher.local.server import LocalServer

ENDLESS = "UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b RETURN max(a % b)"


@pytest.fixture
def server(tmp_path):
    server = LocalServer(tmp_path / ".pathkb/neo4j")
    yield server
    server.process.stop()


def until(process, words):
    assert any(words in line for line in process.stderr)
    return process


def test_the_server_is_private(address, shared_server):
    server = shared_server
    process = server.process.find()
    listening = [c.laddr for c in process.net_connections() if c.status == psutil.CONN_LISTEN]
    assert [(ip.removeprefix("::ffff:"), port) for ip, port in listening] == [
        ("127.0.0.1", server.process.port)
    ]
    assert server.process.password_file.stat().st_mode & 0o077 == 0
    assert (
        address.password
        not in f"{process.cmdline()} {process.environ()} {server.status()} {address}"
    )


def test_commands_share_one_server_and_the_last_stops_it(cli, server, tmp_path):
    both = [cli("stats", "--json", wait=False) for _ in range(2)]
    with KnowledgeBase(workspace=tmp_path / ".pathkb") as kb:
        kb.stats()
        pid = server.status()["pid"]
        assert [json.loads(one.communicate()[0])["facts"] for one in both] == [0, 0]
        assert "Another command" in cli("db", "stop").stderr
        assert server.status()["pid"] == pid
    assert not server.process.find()
    assert (tmp_path / ".pathkb/.gitignore").read_text() == "*\n"


def test_a_started_server_stays_up_and_survives_a_kill_and_a_full_disk(cli, server, write):
    pid = json.loads(cli("db", "start", "--json").stdout)["pid"]
    assert cli("load", write([("a", "r", "b")])).returncode == 0
    cli("stats")
    assert json.loads(cli("db", "status", "--json").stdout)["pid"] == pid
    process = psutil.Process(pid)
    process.kill()
    psutil.wait_procs([process], timeout=2)
    cli("db", "start")
    assert json.loads(cli("stats", "--json").stdout)["facts"] == 1
    server.process.find().rlimit(psutil.RLIMIT_FSIZE, (0, 0))  # as on a full disk
    assert "Make room on its disk" in cli("load", more := write([("b", "r", "c")])).stderr
    assert json.loads(cli("load", more, "--json").stdout)["new_facts"] == 1
    assert json.loads(cli("stats", "--json").stdout)["facts"] == 2
    assert json.loads(cli("db", "stop", "--json").stdout) == {"running": False}


def test_an_interrupted_command_leaves_no_process_and_a_killed_one_is_cleared_up(cli, server):
    def end(command, how):
        command.send_signal(how)
        assert "Traceback" not in command.communicate(timeout=120)[1]
        assert command.returncode != 0
        return server.process.find()

    assert not end(until(cli("stats", wait=False), "Starting"), signal.SIGINT)
    assert end(until(cli("query", "--write", ENDLESS, wait=False), "Writing"), signal.SIGKILL)
    running = until(cli("query", "--write", ENDLESS, wait=False), "Writing")
    time.sleep(1)  # until the server is at work on it
    assert not end(running, signal.SIGINT)
