"""Filtered test ranks. A folder has train.tsv.gz, valid.tsv.gz and test.tsv.gz, or has them in
seen/ and unseen/: then the model is trained on the one graph and tested on the other."""

import argparse
import statistics
from pathlib import Path

from harness import fresh_workspace, pathkb

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, nargs="+")
parser.add_argument("--no-valid", action="store_true", help="evaluate without --valid")
parser.add_argument("--effort", default="standard")
parser.add_argument("--seeds", type=int, default=1)
arguments = parser.parse_args()


def valid(data):
    return [] if arguments.no_valid else ["--valid", data / "valid.tsv.gz"]


def evaluate(data, *options):
    with fresh_workspace():
        pathkb("load", data / "train.tsv.gz")
        return pathkb("evaluate", "--test", data / "test.tsv.gz", *valid(data), *options)


def on_unseen_entities(data, *options):
    with fresh_workspace():
        pathkb("load", data / "seen/train.tsv.gz")
        trained, training = pathkb("train", *valid(data / "seen"), *options)
        figures, testing = evaluate(data / "unseen", "--model", trained["model"])
    return figures, f"{training} to train, and {testing} to test"


for data in arguments.data:
    run, mrr = on_unseen_entities if (data / "seen").exists() else evaluate, []
    for seed in range(arguments.seeds):
        figures, cost = run(data, "--effort", arguments.effort, "--seed", seed)
        shown = {name: round(figures[name], 4) for name in ("mrr", "hits@1", "hits@3", "hits@10")}
        print(data.name, arguments.effort, f"seed {seed}", shown, cost, flush=True)
        mrr.append(figures["mrr"])
    if len(mrr) > 1:
        print(f"{data.name}: {statistics.mean(mrr):.4f} ± {statistics.stdev(mrr):.4f}", flush=True)
