"""The two tables of Neelakantan, Roth and McCallum (2015), on the data that can be had.

DATA has the folders fb15k-237, nell-995 and nyt-freebase.
"""

import argparse
import random
from pathlib import Path

import pandas as pd

from harness import fresh_workspace, load_arguments, pathkb, read_facts
from pathkb.flow.evaluate import labelled
from pathkb.flow.job import Job
from pathkb.settings import PAPER
from pathkb.workspace import Workspace
from pathkb_cypher.schema import Schema
from pathkb_cypher.session import Session

NINE = PAPER[:9]
LIMITS = {"top 1,000": ["--max-path-types", 1000], "all": []}


def table(title, methods, measures, *options):
    columns, tests = {}, {}
    for name, limit in LIMITS.items():
        chosen = [word for method in methods for word in ("--method", method)]
        result, cost = pathkb("evaluate", *chosen, *limit, *options)
        for measure in measures:
            columns[f"{measure}, {name}"] = {m: result["methods"][m][measure] for m in methods}
        tests[name] = {" against ".join(test["methods"]): test["p"] for test in result["tests"]}
        print(f"{title}, {name}: {cost}", flush=True)
    print(pd.DataFrame(columns).round(3), pd.DataFrame(tests).round(4), sep="\n", flush=True)


def test_pairs(data, relations):
    """The test facts of these relations, and 12 false pairs for each."""
    test, valid = read_facts(data / "test.tsv.gz"), read_facts(data / "valid.tsv.gz")
    session = Session(Workspace().local_server, None, Schema(), True)
    try:
        job = Job(Workspace(), session.db, relations, "snapshot", valid, test)
        return labelled(job, test[test["relation"].isin(relations)], {}, 0)
    finally:
        session.close()


def freebase(data, folder):
    relations = read_facts(data / "train.tsv.gz")["relation"].value_counts().index[:46].tolist()
    pairs = test_pairs(data, relations)
    print(f"{pairs['label'].sum():,} true and {(~pairs['label']).sum():,} false test pairs")
    pairs.to_parquet(folder / "pairs.parquet")
    options = ["--pairs", folder / "pairs.parquet", "--valid", data / "valid.tsv.gz"]
    table("FB15k-237", NINE, ["map"], *options)
    ten = [word for name in random.Random(0).sample(relations, 10) for word in ("--relation", name)]
    table("FB15k-237, ten relations", ["zero-shot", "rnn", "random"], ["map"], *options, *ten)


def nell(data, _):
    pairs = ["--pairs", data / "test_pairs.tsv.gz", "--train-pairs", data / "train_pairs.tsv.gz"]
    table("NELL-995", NINE, ["map", "map_per_head"], *pairs)


def nyt(data, _):
    table("NYT", NINE, ["map"], "--pairs", data / "test_pairs.tsv.gz")


RUNS = {"fb15k-237": freebase, "nell-995": nell, "nyt-freebase": nyt}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("--only", choices=RUNS, action="append", help="default: all three")
arguments = parser.parse_args()
pd.options.display.width = pd.options.display.max_columns = pd.options.display.max_rows = 200
for name in arguments.only or RUNS:
    with fresh_workspace() as folder:
        pathkb(*load_arguments(arguments.data / name))
        RUNS[name](arguments.data / name, folder)
