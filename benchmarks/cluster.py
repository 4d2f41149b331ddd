"""Walking the training paths on one Dask worker and on two, each held to one core.

Each cluster walks twice: the first time, its new processes also import pathkb and load its kernels.
"""

import argparse
import contextlib
import json
import subprocess
import sys
import time
from pathlib import Path

import psutil
from distributed import Client

from harness import fresh_workspace, load_arguments, pathkb
from pathkb.cluster import connected
from pathkb.dataset.export import export
from pathkb.flow.job import Job
from pathkb.graph.edges import NO_FACTS
from pathkb.settings import DEFAULT
from pathkb.workspace import Workspace
from pathkb_cypher.schema import Schema
from pathkb_cypher.session import Session

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
arguments = parser.parse_args()

PRIVATE = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]


@contextlib.contextmanager
def dask(file, *words):
    command = [Path(sys.executable).with_name("dask"), *words, *PRIVATE, "--scheduler-file", file]
    with psutil.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def seconds_to_walk(plan, workers):
    with workspace.scratch() as folder, contextlib.ExitStack() as running:
        file = folder / "address"
        running.enter_context(dask(file, "scheduler", "--port=0"))
        for core in range(workers):
            worker = dask(file, "worker", "--nthreads=1", "--no-nanny")
            running.enter_context(worker).cpu_affinity([core])
        with Client(scheduler_file=file) as client:
            client.wait_for_workers(workers)
        for _ in range(2):
            with connected(json.loads(file.read_text())["address"]):
                started = time.monotonic()
                export(plan, NO_FACTS, folder)
                yield time.monotonic() - started


with fresh_workspace():
    pathkb(*load_arguments(arguments.data))
    workspace = Workspace()
    with contextlib.closing(Session(workspace.local_server, None, Schema(), True)) as session:
        job = Job(workspace, session.db, [], "snapshot")
    plan = job.plan(job.manifest(DEFAULT, {"effort": "fast"}, 0))
    times = [list(seconds_to_walk(plan, workers)) for workers in (1, 2)]
    for walk, one, two in zip(("first", "second"), *times, strict=True):
        print(
            f"{walk} walk: one worker {one:.1f} s, two {two:.1f} s: {one / two:.2f} times as fast"
        )
