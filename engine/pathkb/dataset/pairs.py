"""True and false pairs with their paths: what the paper's methods learn from."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from pathkb.arrays import BATCH, best_within, groups, rank_within, text_hash, uniform
from pathkb.dataset.manifest import Manifest
from pathkb.dataset.plan import Plan
from pathkb.graph.demand import Demand
from pathkb.graph.edges import FACT, NO_PAIRS, among
from pathkb.graph.split import FOLDS, lots
from pathkb.graph.view import as_queries
from pathkb.typing import Array, Edges, Facts, Floats, Ids, Ints, Labelled
from pathkb.walk.discover import sample_facts
from pathkb.walk.entities import Entities
from pathkb.walk.join import pair_routes
from pathkb.walk.routes import Routes
from pathkb.walk.trie import Trie
from pathkb.walk.walker import Walker

TRUE_PAIRS, FEWEST, MOST = 20_000, 400, 2_000  # for the whole job, and for each relation
OTHER_KIND = 0.1  # the least weight of a target that is not of the kind that answers the relation


class Examples(NamedTuple):
    routes: Routes
    label: Array  # of each pair
    held_out: Array  # whether each pair is kept out of training


class Corpus(Protocol):
    """A graph, or the authors' path files."""

    @property
    def manifest(self) -> Manifest: ...

    @property
    def trie(self) -> Trie: ...

    @property
    def demand(self) -> Demand | None: ...

    def examples(self, relation: str) -> Examples: ...

    def edges(self) -> Iterator[Edges]:
        """To pretrain on. No held-out fact is among them."""


class GraphCorpus:
    def __init__(self, plan: Plan, pairs: Labelled) -> None:
        """For a relation with no labelled `pairs`, it samples facts and draws false pairs."""
        self.manifest, self.trie, self._plan, self._pairs = plan.manifest, plan.trie, plan, pairs
        self.demand, self._walkers = plan.demand, [plan.hiding(fold) for fold in range(FOLDS + 1)]

    def edges(self) -> Iterator[Edges]:
        return self._plan.training_edges()

    def examples(self, relation: str) -> Examples:
        manifest, facts = self.manifest, self._plan.facts
        facts = facts[facts["relation"] == relation]
        pairs = self._pairs[self._pairs["relation"] == relation]
        pairs = _in_folds(pairs, facts, manifest.seed) if len(pairs) else self._drawn(facts)
        pairs = pairs.sort_values(["fold", *FACT])
        routes = [
            pair_routes(self._walkers[fold], *ends(rows), manifest.bounds, manifest.seed)
            for fold, rows in list(groups(pairs, "fold")) or [(0, pairs)]
        ]
        held_out = pairs["fold"].to_numpy() < manifest.calibration_folds
        return Examples(Routes.concat(routes), pairs["label"].to_numpy(bool), held_out)

    def _drawn(self, facts: Facts) -> Labelled:
        each = np.clip(TRUE_PAIRS // len(self.manifest.relations), FEWEST, MOST)
        drawn = [
            with_false_pairs(self._plan, self._walkers[fold], true[FACT], facts).assign(fold=fold)
            for fold, true in groups(sample_facts(facts, each, self.manifest.seed), "fold")
        ]
        return pd.concat(drawn or [NO_PAIRS.assign(fold=0)])


def ends(pairs: Facts, step: int = 0) -> tuple[Ids, Ids]:
    """Sources and targets: heads and tails, or the reverse for a step against the arrow."""
    head, tail = pairs["head"].to_numpy(object), pairs["tail"].to_numpy(object)
    return (tail, head) if step & 1 else (head, tail)


def reach(
    walker: Walker, manifest: Manifest, trie: Trie, demand: Demand, step: int, sources: Ids
) -> tuple[Ints, Ints, Floats, Entities]:
    """Queries, the targets that their walks reach and that are no known answer, and how much
    each draws the walks. Targets of the right kind count for more."""
    steps = np.full(len(sources), step)
    paths, known, entities = walker.candidates(sources, steps, manifest.bounds, manifest.seed, trie)
    query, target, owner, (known,) = paths.pairs(known)
    pull = np.bincount(owner, np.sqrt(paths.probability) * (paths.previous >= 0), len(query))
    pull[known] = 0
    place, distinct = pd.factorize(target)
    tree = int(trie.tree(step ^ 1))
    kinship = demand.kinship(tree, *demand.affinity(tree, entities.degrees(distinct)))
    pull *= kinship.clip(OTHER_KIND)[place] * walker.view.admits(step, entities.ids, target)
    return query[pull > 0], target[pull > 0], pull[pull > 0].astype(float), entities


def with_false_pairs(plan: Plan, walker: Walker, true: Facts, known: Facts) -> Labelled:
    """True pairs of one relation, which `walker` hides, and `false_pairs` false ones for each.

    Most false pairs keep either end of a true one. `known` has the facts that they must not be.
    """
    manifest = plan.manifest
    asked, drawn = as_queries(true, manifest.vocabulary), [_joined_pairs(plan, walker, true)]
    for step, rows in groups(asked, "step"):
        wanted = rows["source"].value_counts(sort=False)
        others = known["head" if step & 1 else "tail"].drop_duplicates().to_numpy(object)
        for start in range(0, len(wanted), BATCH):
            found = _wrong_targets(plan, walker, step, wanted[start : start + BATCH], others)
            names = ["tail", "head"] if step & 1 else ["head", "tail"]
            drawn.append(found.set_axis([*names, "place"], axis=1))
    false = pd.concat(drawn).assign(relation=true["relation"].iloc[0])
    false = false[~among(false, known)].sort_values(["place", *FACT]).drop_duplicates(FACT)
    false = false[FACT].head(manifest.settings["false_pairs"] * len(true))
    return pd.concat([true.assign(label=True), false.assign(label=False)], ignore_index=True)


def _joined_pairs(plan: Plan, walker: Walker, true: Facts) -> pd.DataFrame:
    """For each true pair that an edge joins, the ends of some edges elsewhere.

    Without them a model learns that any phrase between two entities makes a fact.
    """
    manifest, edges = plan.manifest, plan.joined_pairs
    routes = pair_routes(walker, *ends(true), replace(manifest.bounds, length=1), manifest.seed)
    first = np.flatnonzero(np.diff(routes.pair, prepend=-1))
    rows = first.repeat(manifest.settings["false_pairs"] // 2)
    luck = uniform(manifest.seed, routes.keys[routes.pair[rows]], np.arange(len(rows)))
    drawn = np.array(ends(edges.iloc[(luck * len(edges)).astype(int)]))
    head, tail = np.where(routes.steps[rows, 0] & 1, drawn[::-1], drawn)
    return pd.DataFrame({"head": head, "tail": tail, "place": -1.0})


def _wrong_targets(
    plan: Plan, walker: Walker, step: int, answers: "pd.Series[int]", others: Ids
) -> pd.DataFrame:
    """Sources, targets in the order drawn, and that place for each of the source's `answers`.

    Targets are drawn by their pull. After them come other answers of the relation, at random.
    """
    manifest, sources = plan.manifest, answers.index.to_numpy(object)
    ratio, chance = manifest.settings["false_pairs"], text_hash(sources)
    query = np.arange(len(sources)).repeat(ratio)
    picks = uniform(manifest.seed, chance[query], np.tile(np.arange(ratio), len(sources)))
    ids, key = others[(picks * len(others)).astype(int)], 1e9 * (1 + picks)
    if step in plan.trie.predicted:
        reached, target, pull, entities = reach(
            walker, manifest, plan.trie, plan.demand, step, sources
        )
        wait = -np.log1p(-uniform(manifest.seed, chance[reached], entities.hashes(target))) / pull
        first = best_within(reached, -wait, ratio * int(answers.max()))
        first = first[first >= 0]
        query, key = np.append(query, reached[first]), np.append(key, wait[first])
        ids = np.append(ids, entities.ids(target[first]))
    place = (rank_within(query, key) + uniform(chance[query])) / answers.to_numpy()[query]
    drawn = pd.DataFrame({"source": sources[query], "target": ids, "place": place})
    return drawn.iloc[np.flatnonzero(place < ratio)]


def _in_folds(pairs: Labelled, facts: Facts, seed: int) -> Labelled:
    """A false pair goes with a true one that shares an end, or the facts that are hidden would
    tell them apart. One that is also a fact is dropped."""
    true = facts[among(facts, pairs[pairs["label"]])]
    false = pairs[~among(pairs, facts)]
    fold = pd.Series(lots(false, FOLDS, seed), false.index)
    for end in ("tail", "head"):
        fold = false[end].map(true.groupby(end)["fold"].max()).fillna(fold).astype(int)
    return pd.concat([true.assign(label=True), false.assign(fold=fold)])
