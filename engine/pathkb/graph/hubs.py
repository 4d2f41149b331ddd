"""The degrees of hubs, noted when the whole graph is read.

Cypher can count a node's relationships at once, but by relation only by reading them all.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pathkb.arrays import pair_key
from pathkb.files import atomic_file
from pathkb.graph.coded import Graph
from pathkb.graph.view import View
from pathkb_cypher.database import Database

NOTED = 1_000  # edges

Degrees = tuple[list[int], list[int]]  # an entity's steps, and its exits by each


def count_edges(db: Database, ids: Iterable[str], least: int) -> dict[str, int]:
    rows = db.stream("edge_counts", ids=list(ids), least=least)
    return {row["id"]: row["edges"] for row in rows}


def tabulate_hubs(db: Database, graph: Graph) -> pd.DataFrame:
    """A row for each hub and step, with all the `edges` that Neo4j has for that hub."""
    ends, count = (graph.head, graph.tail), len(graph.entities)
    is_hub = np.bincount(ends[0], minlength=count) + np.bincount(ends[1], minlength=count) > NOTED
    tables = []
    for inverse, end in enumerate(ends):
        (rows,) = np.nonzero(is_hub[end])
        keys = pair_key(end[rows], graph.label[rows])
        _, first, degree = np.unique(keys, return_index=True, return_counts=True)
        edges = graph.edges(rows[first])
        id = edges["tail" if inverse else "head"]
        tables.append(edges[["relation", "text"]].assign(id=id, inverse=inverse, degree=degree))
    table = pd.concat(tables, ignore_index=True)
    return table.assign(edges=table["id"].map(count_edges(db, table["id"].unique(), 0)))


def save_hubs(table: pd.DataFrame, file: Path) -> None:
    with atomic_file(file) as draft:
        table.to_parquet(draft)


class Hubs:
    def __init__(self, file: Path | None, view: View) -> None:
        self._rows: dict[str, Any] = {}
        if file and file.exists():
            table = pd.read_parquet(file)
            table["step"] = view.vocabulary.steps(table) + table["inverse"]
            walked = (table["step"] >= 0) & (table["text"] | ~table["relation"].isin(view.excluded))
            table = table[walked].reset_index(drop=True)
            self._columns = table[["step", "degree", "edges"]].to_numpy(int).T
            self._rows = {str(id): rows for id, rows in table.groupby("id").indices.items()}

    def degrees(self, db: Database, ids: Iterable[str]) -> dict[str, Degrees]:
        """Of those that are noted, and have as many relationships as they had."""
        noted, found = [id for id in ids if id in self._rows], {}
        for id, edges in count_edges(db, noted, 0).items() if noted else ():
            steps, degrees, then = self._columns[:, self._rows[id]].tolist()
            if edges == then[0]:
                found[id] = steps, degrees
        return found
