"""A real Dask scheduler and two worker processes, on loopback."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from pathkb import KnowledgeBase, PathkbError, cluster
from pathkb.dataset import export

PRIVATE = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def dask(tmp_path):
    """The scheduler's address and the workers, whose folder holds nothing of the job's."""
    (home := tmp_path / "dask").mkdir()

    def start(*arguments):
        command = [Path(sys.executable).with_name("dask"), *arguments, *PRIVATE]
        return subprocess.Popen([*command, "--scheduler-file=address"], cwd=home)

    scheduler = start("scheduler", "--port=0", "--no-dashboard")
    workers = [start("worker", "--nthreads=1", "--no-nanny", "--no-dashboard") for _ in range(2)]
    try:
        with cluster.Client(scheduler_file=home / "address", set_as_default=False) as client:
            client.wait_for_workers(2, 120)
        yield json.loads((home / "address").read_text())["address"], workers
    finally:
        for process in (scheduler, *workers):
            process.kill()
            process.wait()


def test_a_cluster_gives_the_same_result_even_if_a_worker_dies(
    dask, loaded, db, world, tmp_path, monkeypatch
):
    address, workers = dask
    spread = KnowledgeBase(db.driver, workspace=tmp_path / "spread", scheduler=address, yes=True)
    options = {"walker": "snapshot", "seed": 3, "min_confidence": 0.01}
    here = [
        loaded.complete("citizen of", dry_run=True, **options, **settings)
        for settings in ({"effort": "fast"}, {"method": "pra"})
    ]
    write_shard = export.write_shard

    def in_mid_walk(folder, number, content):
        if number == 2:
            workers[0].kill()
        write_shard(folder, number, content)

    monkeypatch.setattr(export, "write_shard", in_mid_walk)
    there = [
        spread.complete("citizen of", **options, **settings)
        for settings in ({"effort": "fast"}, {"method": "pra"})
    ]
    assert [worker.poll() for worker in workers] == [-9, None]
    for one, other in zip(here, there, strict=True):
        assert other.written == len(one.edges) >= len(world.held_out)
        assert one.edges.equals(other.edges)
        weights = [(result.model / "weights.safetensors").read_bytes() for result in (one, other)]
        assert weights[0] == weights[1]

    with cluster.Client(address, set_as_default=False) as client:
        done = client.run(lambda dask_worker: dask_worker.state.executed_count)
        assert sum(done.values()) > 20
        assert not client.who_has()  # the graph does not stay on the cluster
    with pytest.raises(PathkbError, match="snapshot"):
        spread.train(walker="cypher")


def test_a_scheduler_that_is_not_there_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(PathkbError, match="Cannot reach a Dask scheduler"):
            KnowledgeBase(workspace=tmp_path, scheduler=address).train()
