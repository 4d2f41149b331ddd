"""Gathering what the report shows, from the graph alone."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pathkb.flow.review import Selection, read_verdicts
from pathkb.graph.routes import stored_paths
from pathkb.graph.stored import read_names
from pathkb.output.page import write_page
from pathkb_cypher.database import Database
from pathkb_cypher.progress import track
from pathkb_cypher.run import read_runs

MOST_EDGES = 50_000  # in the table; the figures cover all
RULES = 3
FEWEST_IN_A_BAND = 10


def report(db: Database, selection: Selection, out: Path) -> int:
    """Gives the number of edges that it covers."""
    counts: Counter[str] = Counter()
    expected: dict[str, float] = defaultdict(float)
    rules: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(lambda: [0, 0]))
    edges: list[dict[str, Any]] = []
    for batch in track(selection.batches(db), "Reading edges", size=len):
        rows = batch.to_pylist()
        edges += rows[: MOST_EDGES - len(edges)]
        for row in rows:
            counts[row["relation"]] += 1
            expected[row["relation"]] += row["confidence"]
            if strongest := next(stored_paths(row["via"], row["steps"]), None):
                rule = rules[row["relation"]][" ".join(strongest[1::2])]
                rule[:] = rule[0] + 1, rule[1] + row["confidence"]
    runs = read_runs(db)
    figures = {
        "stats": db.read("stats").data(),
        "relations": [
            {
                "relation": name,
                "edges": count,
                "precision": expected[name] / count,
                "rules": _best(rules[name]),
            }
            for name, count in counts.most_common()
        ],
        "edges": counts.total(),
        "expected": sum(expected.values()),
        "held_out": _held_out(runs, selection),
        "reviewed": _reviewed(read_verdicts(db), selection),
        "runs": runs,
    }
    write_page(out, figures, edges, read_names(db, (id for row in edges for id in row["via"])))
    return counts.total()


def _best(rules: dict[str, list[float]]) -> list[dict[str, Any]]:
    """The path types that are the strongest for the most edges, weighted by confidence."""
    best = sorted(rules.items(), key=lambda rule: -rule[1][1])[:RULES]
    return [
        {"path": path, "edges": edges, "confidence": true / edges} for path, (edges, true) in best
    ]


def _held_out(runs: list[dict[str, Any]], selection: Selection) -> list[dict[str, float]]:
    """Each relation's bands are those of the newest run that stands and that covers it."""
    bands: dict[str, Any] = {}
    for run in reversed(runs):
        if run["state"] != "undone" and selection.run in (None, run["run"]):
            bands |= run["reliability"]
    wanted = [
        rows for name, rows in bands.items() if rows and name in (selection.relations or bands)
    ]
    return _points(np.sum(wanted, axis=0) if wanted else [], FEWEST_IN_A_BAND)


def _reviewed(verdicts: pd.DataFrame, selection: Selection) -> list[dict[str, float]]:
    verdicts = verdicts.dropna(subset="confidence")
    if selection.relations:
        verdicts = verdicts[verdicts["relation"].isin(selection.relations)]
    rows = verdicts.assign(edges=1, true=verdicts["verdict"] == "accepted")
    sums = rows.groupby(rows["confidence"] * 10 // 1)[["edges", "confidence", "true"]].sum()
    return _points(sums.to_numpy(float), 1)


def _points(bands: Any, fewest: int) -> list[dict[str, float]]:
    return [
        {"edges": edges, "said": said / edges, "true": min(1, true / edges)}
        for edges, said, true in bands
        if edges >= fewest
    ]
