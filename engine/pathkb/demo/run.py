"""Hide some real facts, complete the rest, and mark the result."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from pathkb.api import KnowledgeBase
from pathkb.arrays import uniform
from pathkb.graph.edges import FACT, among, pair_hash
from pathkb_cypher.connection import open_driver
from pathkb_cypher.local.server import LocalServer

SAMPLE = Path(__file__).parent
RELATIONS = ["borders", "continent", "country", "time zone"]
HIDDEN = 0.1


@dataclass(frozen=True, eq=False)
class Outcome:
    facts: int
    hidden: int
    edges: pd.DataFrame  # as `complete` gives them, and whether each is `right`
    by_relation: pd.DataFrame


def run_demo(seed: int) -> Outcome:
    facts = pd.read_csv(SAMPLE / "facts.tsv.gz", sep="\t", names=FACT)
    # By pairs: a hidden border is hidden from both of its sides.
    hide = facts["relation"].isin(RELATIONS) & (uniform(seed, 2, pair_hash(facts)) < HIDDEN)
    with (
        tempfile.TemporaryDirectory(prefix="pathkb-demo-") as workspace,
        LocalServer(Path(workspace, "neo4j")).use() as address,
        open_driver(address) as driver,
        KnowledgeBase(driver, workspace=workspace, config=Path(workspace, "none"), yes=True) as kb,
    ):
        kb.load(facts[~hide], names=SAMPLE / "names.tsv.gz")
        missing = HIDDEN / (1 - HIDDEN)
        edges = kb.complete(
            RELATIONS, missing=missing, walker="cypher", seed=seed, effort="fast"
        ).edges
    edges = edges.assign(right=among(edges, facts[hide]))
    tallies = {"hidden": facts[hide], "written": edges, "right": edges[edges["right"]]}
    counts = {name: rows["relation"].value_counts() for name, rows in tallies.items()}
    by_relation = pd.DataFrame(counts).reindex(RELATIONS).fillna(0).astype(int).reset_index()
    return Outcome(len(facts), int(hide.sum()), edges, by_relation)
