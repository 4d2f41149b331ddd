"""Load a folder, complete one relation, and count the edges that are in valid or test."""

import argparse
import gzip
from pathlib import Path

from harness import fresh_workspace, load_arguments, pathkb

WRITTEN = """MATCH (a)-[r:INFERRED]->(b)
RETURN [a.id, r.relation, b.id] AS fact, r.confidence AS confidence"""

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("--relation", default="/people/person/nationality")
parser.add_argument("--walker", action="append", help="default: cypher, then snapshot")
arguments = parser.parse_args()

true = set()
for split in ("valid", "test"):
    with gzip.open(arguments.data / f"{split}.tsv.gz", "rt") as lines:
        true |= {tuple(line.rstrip("\n").split("\t")) for line in lines}

for walker in arguments.walker or ["cypher", "snapshot"]:
    with fresh_workspace():
        summary, cost = pathkb(*load_arguments(arguments.data))
        print(f"load: {summary['facts']:,} facts, {cost}")
        _, cost = pathkb("complete", "--relation", arguments.relation, "--walker", walker)
        edges, _ = pathkb("query", WRITTEN)
        right = sum(tuple(edge["fact"]) in true for edge in edges)
        said = sum(edge["confidence"] for edge in edges)
        print(f"{walker}: {len(edges)} written, {right} held out, {said:.0f} expected, {cost}")
