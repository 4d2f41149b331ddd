"""Load a synthetic graph of the paper's shape, complete its planted relations, and ask `predict`.

Full scale needs 12 GB of memory, and 15 GB of disk in the temporary folder.
"""

import argparse
import subprocess
import sys
import time

import numpy as np
import pandas as pd

import synthetic
from harness import fresh_workspace, pathkb
from pathkb import KnowledgeBase

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--scale", type=float, default=1)
parser.add_argument("--seed", type=int, default=0)
arguments = parser.parse_args()

MISSING = synthetic.HIDDEN / (1 - synthetic.HIDDEN)
RELATIONS = [synthetic.relation_name(number) for number in range(synthetic.PLANTED)]
BESIDE_THE_HUB = """MATCH (hub:Entity {name: 'Entity 0'}) UNWIND $ids AS id
    MATCH (n:Entity {id: id}) WHERE EXISTS { (n)--(hub) } RETURN id"""


def latency(kb, title, questions):
    seconds = []
    for head, relation in questions[["head", "relation"]].to_numpy():
        started = time.monotonic()
        kb.predict(head=head, relation=relation, walker="cypher", missing=MISSING)
        seconds.append(time.monotonic() - started)
    print(
        f"predict, {title}: {len(seconds)} calls, median {np.median(seconds):.2f} s, "
        f"most {max(seconds):.2f} s",
        flush=True,
    )


with fresh_workspace() as workspace:
    data, options = workspace / "data", [f"--{k}={v}" for k, v in vars(arguments).items()]
    subprocess.run([sys.executable, synthetic.__file__, data, *options], check=True)
    files = (data / "facts.tsv", "--text", data / "text.tsv", "--names", data / "names.tsv")
    loaded, cost = pathkb("load", *files)
    print({key: loaded[key] for key in ("entities", "facts", "mentions")}, cost, flush=True)
    wanted = [f"--relation={relation}" for relation in RELATIONS]
    print("complete:", pathkb("complete", *wanted, "--missing", MISSING)[1], flush=True)

    missing = pd.read_parquet(data / "missing.parquet")
    with KnowledgeBase() as kb:
        edges = kb.inferred()
        true = len(edges.merge(missing))
        print(
            f"{len(edges):,} edges of mean confidence {edges['confidence'].mean():.3f}: "
            f"{true / len(edges):.1%} true, {true / len(missing):.1%} of {len(missing):,} found"
        )
        asked = missing.sample(frac=1, random_state=0)
        beside = kb.query(BESIDE_THE_HUB, {"ids": asked["head"].tolist()})["id"]
        latency(kb, "the first, which loads the model", asked[:1])
        latency(kb, "any entity", asked[1:51])
        latency(kb, "next to the largest hub", asked[asked["head"].isin(beside)][-50:])
