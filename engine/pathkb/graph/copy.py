"""Copying the whole graph out of Neo4j."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pathkb.graph.coded import Graph, Label
from pathkb.typing import Ints
from pathkb_cypher.database import Database
from pathkb_cypher.progress import track

BLOCK = 10_000  # nodes


def copy_graph(db: Database, scratch: Path | None = None) -> Graph:
    labels: dict[Label, int] = {}
    numbers, ids, edges = [np.empty(0, np.int64)], [], []
    rows = db.stream("edges", block=BLOCK)
    for row in track(rows, "Reading edges", db.read("size")["entities"], lambda row: len(row[0])):
        numbers.append(np.array(row["numbers"], np.int64))
        ids.append(pa.array(row["ids"], pa.large_string()))
        edges.append(_distinct(row["edges"], labels))
    parts = [np.empty((3, 0), np.int32), *_among_entities(edges, np.concatenate(numbers))]
    head, label, tail = np.concatenate(parts, axis=1)
    del parts
    everyone = pa.chunked_array(ids, pa.large_string())
    return Graph.of_codes(everyone, list(labels), (head, label, tail), scratch)


def _distinct(groups: list[Any], labels: dict[Label, int]) -> Ints:
    """Rows of head, label and tail. Long phrases may coincide, and a user's own facts repeat."""
    head, tail = (np.fromiter(chain(*(group[i] for group in groups)), np.int64) for i in (2, 3))
    number = [labels.setdefault((text, name), len(labels)) for text, name, _, _ in groups]
    label = np.repeat(np.array(number, np.int64), [len(group[2]) for group in groups])
    return pd.DataFrame({0: head, 1: label, 2: tail}).drop_duplicates().to_numpy()


def _among_entities(edges: list[Ints], numbers: Ints) -> Iterator[Ints]:
    """With places for node numbers, and without the edges to other nodes. It empties the list."""
    after = np.zeros(numbers.max(initial=0) + 2, np.int32)  # 1 + a place; untouched pages are free
    after[numbers] = 1 + np.arange(len(numbers))
    while edges:
        head, label, tail = edges.pop().T
        head, tail = (after.take(end, mode="clip") - 1 for end in (head, tail))
        yield np.array([head, label, tail], np.int32)[:, tail >= 0]
