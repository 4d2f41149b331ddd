"""A relation's most predictive path types, by what they add to the scores of its known facts."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pathkb.arrays import BATCH, chunks, groups
from pathkb.dataset.pairs import ends
from pathkb.graph.coded import Graph
from pathkb.graph.edges import NO_FACTS
from pathkb.graph.routes import describe
from pathkb.graph.split import assign_folds
from pathkb.infer.evidence import Names, ground
from pathkb.models.model import Model
from pathkb.parallel import map_shards
from pathkb.typing import Facts
from pathkb.walk.discover import sample_facts
from pathkb.walk.walker import Walker
from pathkb_cypher.progress import track

FACTS = 1_000
DOUBT = 3  # facts, which a type must outweigh before its weight counts in full
COLUMNS = ["path", "seen", "weight", "support", "facts", "example"]


def best_rules(
    model: Model,
    graph: Graph,
    walker: Walker,
    relation: str,
    top: int,
    names: Names,
) -> pd.DataFrame:
    """The `top` types that training saw, and then the `top` that it did not."""
    manifest, vocabulary = model.manifest, model.manifest.vocabulary
    folds = assign_folds(graph, [relation], NO_FACTS, manifest.seed)
    sample = sample_facts(folds[folds["relation"] == relation], FACTS, manifest.seed)
    step, scorer = vocabulary.step(relation), model.scorer

    def shards() -> Iterator[tuple[Walker, Facts]]:
        for fold, facts in groups(sample, "fold"):
            hiding = walker.hiding(folds[folds["fold"] == fold])
            yield from ((hiding, facts.iloc[rows]) for rows in chunks(np.arange(len(facts)), BATCH))

    def work(shard: tuple[Walker, Facts]) -> pd.DataFrame:
        scores = scorer.score(shard[0], step, *ends(shard[1]))
        rows = np.flatnonzero(scores.owner >= 0)
        routes = ground(scores, rows)
        return pd.DataFrame(
            {
                "steps": pd.Series([route[1] for route in routes], dtype=object),
                "route": pd.Series(routes, dtype=object),
                "plain": np.array([route == route.without_loops() for route in routes], bool),
                "seen": scorer.has_seen(step, scores.spell(rows)[0]),
                "weight": np.where(scores.share[rows] == 0, np.nan, scores.share[rows]),
            }
        )

    found = pd.concat(track(map_shards(work, shards()), "Explaining facts"))
    types = found.sort_values(["plain", "weight"], ascending=False).groupby("steps", as_index=False)
    rules = types.agg(
        seen=("seen", "first"),
        weight=("weight", "mean"),
        support=("seen", "size"),
        route=("route", "first"),
    )
    rules["merit"] = rules["weight"] * rules["support"] / (rules["support"] + DOUBT)
    rules = rules[rules["merit"] > 0].sort_values(["seen", "merit"], ascending=False)
    rules = rules.groupby("seen").head(top)
    named = names(entity for route in rules["route"] for entity in route[0])
    return rules.assign(
        path=[" ".join(map(vocabulary.arrow, steps)) for steps in rules["steps"]],
        facts=len(sample),
        example=[describe(route, vocabulary, named) for route in rules["route"]],
    )[COLUMNS].reset_index(drop=True)
