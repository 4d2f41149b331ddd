"""Hiding facts the way that real facts go missing, so that none is its own evidence."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pathkb.arrays import member, uniform
from pathkb.graph.coded import Graph
from pathkb.graph.edges import among, concat, fact_hash, pair_hash
from pathkb.typing import Array, Facts, Ints

FOLDS = 10
# If facts go missing one by one, at least this share of a relation's twins stand alone.
LONE_TWINS = 0.05
# Held-out facts show that whole pairs go missing if there are this many, and so few are joined.
ENOUGH_HELD_OUT, FEW_JOINED = 100, 0.01


def assign_folds(graph: Graph, relations: Sequence[str], valid: Facts, seed: int) -> Facts:
    """The relations' facts, and those that go missing with them, each with its `fold`."""
    facts = graph.facts_of(relations)
    around = graph.facts_beside(concat([facts, valid]))
    joined = member(pair_hash(valid), pair_hash(around))
    around = around[member(pair_hash(around), pair_hash(facts))]
    whole_pairs = len(valid) >= ENOUGH_HELD_OUT and joined.mean() < FEW_JOINED
    tied = np.ones(len(around), bool) if whole_pairs else _twinned(graph, facts, around)
    key = np.where(tied, pair_hash(around), fact_hash(around))
    folded = around.assign(fold=(uniform(seed, key) * FOLDS).astype(int))
    return folded[tied | among(around, facts)].reset_index(drop=True)


def lots(facts: Facts, folds: int, seed: int) -> Ints:
    """A fold for each fact, with no regard to its twins."""
    return (uniform(seed, fact_hash(facts)) * folds).astype(np.int64)


def find_with_twins(graph: Graph, facts: Facts) -> Facts:
    """Those of the facts that are in the graph, and the twins that would give them away."""
    around = graph.facts_beside(facts)
    found = among(around, facts)
    if not found.any():
        return around[found]
    relations = around["relation"][found].unique().tolist()
    kin = graph.facts_of(relations)
    near = graph.facts_beside(kin)
    twins = near[_twinned(graph, kin, near)]
    giveaways = pair_hash(around[found & among(around, twins)])
    return concat([around[found], twins[member(pair_hash(twins), giveaways)]])


def _twinned(graph: Graph, facts: Facts, around: Facts) -> Array:
    """Which edges of `around` are a fact and its twin that can only go missing together.

    Where every edge of one relation comes with a fact of another, no such fact is missing beside
    its twin, and a model that saw the twin would learn nothing else. The fewer exceptions the
    graph has, the more of those pairs are tied.
    """
    edges = around.assign(pair=pair_hash(around), row=np.arange(len(around)))
    both = edges[among(around, facts)].merge(edges, on="pair", suffixes=("", "_twin"))
    both = both[both["row"] != both["row_twin"]]
    kind = [both["relation"], both["relation_twin"], both["head"] == both["head_twin"]]
    together = both.groupby(kind)["row"].transform("size").to_numpy()
    alone = both["relation_twin"].map(pd.Series(graph.relations)).to_numpy() - together
    tied = both[uniform(both["pair"].to_numpy()) >= alone / (LONE_TWINS * together)]
    return member(edges["row"].to_numpy(), np.concatenate([tied["row"], tied["row_twin"]]))
