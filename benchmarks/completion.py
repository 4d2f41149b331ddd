"""Load a folder's training facts, complete them, and count the edges that are in valid or test."""

import argparse
from pathlib import Path

import pandas as pd

from harness import fresh_workspace, load_arguments, pathkb, read_facts
from pathkb.graph.edges import among, pair_hash

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("--relation", help="with the folder's text and names, and no --missing")
parser.add_argument("--min-confidence", type=float, help="default: 0.3, or 0.5 with --relation")
parser.add_argument("--effort", default="standard")
parser.add_argument("--walker", default="auto")
parser.add_argument("--model", type=Path, help="in place of training")
parser.add_argument("--valid", action="store_true", help="train with it; its facts still count")
arguments = parser.parse_args()
least = 0.5 if arguments.relation else 0.3
least = least if arguments.min_confidence is None else arguments.min_confidence
data, walker, effort = (
    arguments.data,
    ("--walker", arguments.walker),
    ("--effort", arguments.effort),
)
train, valid, test = (read_facts(data / f"{x}.tsv.gz") for x in ("train", "valid", "test"))
true = pd.concat([valid, test])


def whole_graph():
    pathkb("load", data / "train.tsv.gz")
    model = arguments.model
    if not model:
        trained, cost = pathkb(
            "train", *walker, *effort, *["--valid", data / "valid.tsv.gz"] * arguments.valid
        )
        model = trained["model"]
        print(f"train: {cost}", flush=True)
    missing = (len(valid) + len(test)) / len(train)
    return pathkb(
        "complete", "--min-confidence", least, "--missing", missing, "--model", model, *walker
    )


def one_relation():
    print("load:", pathkb(*load_arguments(data))[1])
    return pathkb(
        "complete", "--relation", arguments.relation, "--min-confidence", least, *walker, *effort
    )


def show(title, edges):
    bands = edges.groupby(edges["confidence"] * 10 // 1 / 10).agg(
        edges=("true", "size"), said=("confidence", "mean"), true=("true", "mean")
    )
    gap = (bands["said"] - bands["true"]).abs() @ bands["edges"] / max(1, len(edges))
    found, said = edges["true"].sum(), edges["confidence"].sum()
    print(f"{title}: {len(edges):,} edges, {found:,} true of {len(true):,} missing, ", end="")
    print(f"{said:,.0f} expected, gap {gap:.3f}\n{bands.round(2).T.to_string()}", flush=True)


with fresh_workspace() as workspace:
    result, cost = one_relation() if arguments.relation else whole_graph()
    run = pathkb("runs")[0][0]
    writing = (pd.Timestamp(run["finished"]) - pd.Timestamp(run["started"])).total_seconds()
    print(f"complete, by {result['walker']}: {cost}; {run['written'] / writing:,.0f} edges/s")
    pathkb("export", "--out", workspace / "edges.parquet")
    edges = pd.read_parquet(workspace / "edges.parquet")
edges["true"] = among(edges, true)
show(data.name, edges)
show("of pairs that no fact joins", edges[~pd.Index(pair_hash(edges)).isin(pair_hash(train))])
