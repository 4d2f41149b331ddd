"""Three-step (source, path type, target) entries a second, on all cores, at the default bounds.

Guided walks follow the path types found for one relation, as training and inference do.
Unguided ones take every type.
"""

import argparse
import bisect
import time
from pathlib import Path

import numpy as np

from harness import fresh_workspace, load_arguments, pathkb
from pathkb.arrays import BATCH, chunks
from pathkb.flow.job import Job
from pathkb.parallel import map_shards
from pathkb.settings import DEFAULT
from pathkb.workspace import Workspace
from pathkb_cypher.schema import Schema
from pathkb_cypher.session import Session

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("--relation", default="/people/person/nationality")
arguments = parser.parse_args()


def rate(walker, sources, trie):
    def count(batch):
        guide = trie and (trie, np.full(len(batch), trie.predicted[0]))
        paths = walker.walk(batch, plan.manifest.bounds, 0, guide)
        length = paths.trie.length  # rows come in order of it
        return len(paths) - bisect.bisect_left(paths.type, 3, key=length.__getitem__)

    count(sources[:BATCH])  # the first call compiles
    started = time.monotonic()
    return sum(map_shards(count, chunks(sources, BATCH))) / (time.monotonic() - started)


with fresh_workspace():
    pathkb(*load_arguments(arguments.data))
    workspace = Workspace()
    session = Session(workspace.local_server, None, Schema(), True)
    try:
        job = Job(workspace, session.db, [arguments.relation], "snapshot")
        plan = job.plan(job.manifest(DEFAULT, {}, 0))
        heads = plan.facts["head"].unique().to_numpy(object)
        cypher = Job(workspace, session.db, [arguments.relation], "cypher").walker()
        for walker, sources in ((cypher, heads[:1024]), (job.walker(), np.tile(heads, 4))):
            for kind, trie in (("guided", plan.trie), ("unguided", None)):
                print(f"{walker.name}, {kind}: {rate(walker, sources, trie):,.0f} entries/s")
    finally:
        session.close()
