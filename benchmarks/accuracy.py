"""Filtered test ranks. The folder has train.tsv.gz, valid.tsv.gz and test.tsv.gz."""

import argparse
from pathlib import Path

from harness import fresh_workspace, pathkb

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("--no-valid", action="store_true", help="evaluate without --valid")
arguments = parser.parse_args()
data = arguments.data

with fresh_workspace():
    pathkb("load", data / "train.tsv.gz")
    valid = [] if arguments.no_valid else ["--valid", data / "valid.tsv.gz"]
    figures, cost = pathkb("evaluate", "--test", data / "test.tsv.gz", *valid)
    print(data.name, {name: round(value, 3) for name, value in figures.items()}, cost)
