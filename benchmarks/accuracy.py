"""The default method's accuracy. A folder has train.tsv.gz, valid.tsv.gz and test.tsv.gz, or has
them in seen/ and unseen/, to train on the one graph and test on the other. One with
test_pairs.tsv.gz gives MAP."""

import argparse
import statistics
import time
from pathlib import Path

import pandas as pd

from harness import fresh_workspace, load_arguments, pathkb, read_facts
from pathkb import KnowledgeBase

MEASURES = ("mrr", "hits@1", "hits@3", "hits@10", "map", "map_per_head")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, nargs="+")
parser.add_argument("--no-valid", action="store_true", help="evaluate without --valid")
parser.add_argument("--effort", default="standard")
parser.add_argument("--latency", action="store_true", help="then time predict from Python")
parser.add_argument("--seeds", type=int, default=1)
arguments = parser.parse_args()


def valid(data):
    return [] if arguments.no_valid else ["--valid", data / "valid.tsv.gz"]


def evaluate(data, *options):
    with fresh_workspace():
        pathkb("load", data / "train.tsv.gz")
        result = pathkb("evaluate", "--test", data / "test.tsv.gz", *valid(data), *options)
        if arguments.latency:
            latency(read_facts(data / "test.tsv.gz").sample(101, random_state=0))
        return result


def latency(facts):
    seconds = []
    with KnowledgeBase() as kb:
        kb.stats()
        for head, relation, _ in facts.to_numpy():
            started = time.monotonic()
            kb.predict(head=head, relation=relation)
            seconds.append(time.monotonic() - started)
    first, *warm = seconds
    median = statistics.median(warm)
    print(f"predict: first {first:.1f} s, median {median:.3f} s, most {max(warm):.3f} s")


def on_pairs(data, *options):
    with fresh_workspace() as workspace:
        pathkb(*load_arguments(data))
        result = pathkb("evaluate", "--pairs", data / "test_pairs.tsv.gz", *options)
        pairs = pd.read_csv(data / "test_pairs.tsv.gz", sep="\t", names=range(4), quoting=3)
        agreed = pairs.groupby([0, 1, 2], as_index=False).max()
        if len(agreed) < len(pairs.drop_duplicates()):
            agreed.to_csv(file := workspace / "agreed.tsv", sep="\t", header=False, index=False)
            figures, _ = pathkb("evaluate", "--pairs", file, *options)
            print(f"where a pair with both labels is true: {figures['map_per_head']:.4f} per head")
        return result


def on_unseen_entities(data, *options):
    with fresh_workspace():
        pathkb("load", data / "seen/train.tsv.gz")
        trained, training = pathkb("train", *valid(data / "seen"), *options)
        figures, testing = evaluate(data / "unseen", "--model", trained["model"])
    return figures, f"{training} to train, and {testing} to test"


for data in arguments.data:
    run, results = on_unseen_entities if (data / "seen").exists() else evaluate, []
    run = on_pairs if (data / "test_pairs.tsv.gz").exists() else run
    for seed in range(arguments.seeds):
        figures, cost = run(data, "--effort", arguments.effort, "--seed", seed)
        shown = {name: round(figures[name], 4) for name in MEASURES if name in figures}
        print(data.name, arguments.effort, f"seed {seed}", shown, cost, flush=True)
        results.append(next(iter(shown.values())))
    if len(results) > 1:
        print(
            f"{data.name}: {statistics.mean(results):.4f} ± {statistics.stdev(results):.4f}",
            flush=True,
        )
