"""What every method starts from: the facts in folds, and the path types worth walking."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pathkb.arrays import member, mix, spans, uniform
from pathkb.dataset.manifest import Manifest
from pathkb.graph.coded import Graph
from pathkb.graph.demand import Demand
from pathkb.graph.edges import among, pair_hash
from pathkb.graph.split import FOLDS, assign_folds, lots
from pathkb.parallel import Shared
from pathkb.settings import DEFAULT, LONGEST
from pathkb.typing import Edges, Facts
from pathkb.walk.discover import discover, sample_facts
from pathkb.walk.trie import Trie
from pathkb.walk.walker import Walker
from pathkb_cypher.errors import PathkbError

CALIBRATION_FACTS = 300  # smaller jobs hold out up to three folds to get this many
# Validation facts take the place of a relation's own held-out ones if they are this share of it.
VALID_SHARE, FEWEST_VALID = 0.02, 100
JOINED_PAIRS = 100_000


@dataclass(frozen=True, eq=False)
class Plan(Shared):
    manifest: Manifest
    folds: Facts  # a fold hides its facts of the manifest's relations, and those tied to them
    trie: Trie
    graph: Graph
    walker: Walker

    @classmethod
    def of(cls, manifest: Manifest, folds: Facts, graph: Graph, walker: Walker) -> "Plan":
        effort, relations, seed = manifest.effort, manifest.relations, manifest.seed
        facts = folds[folds["relation"].isin(relations)]
        facts = facts[facts["fold"] >= manifest.calibration_folds]
        each = np.clip(effort.sample // len(relations), 50, 3 * effort.most_types)
        most = effort.most_types * (3 if manifest.bounds.length == LONGEST else 1)
        types = int(np.clip(effort.path_types // (2 * len(relations)), 50, most))
        if manifest.method == DEFAULT:
            types = manifest.settings["max_path_types"] or types
        sample = sample_facts(facts, each, seed)
        trie = discover(walker, folds, sample, manifest.bounds, types, seed)
        if not len(trie):
            raise PathkbError(
                f"There is too little to learn from: no other path joins the two ends of the "
                f"{sum(graph.relations[relation] for relation in relations):,} known facts. "
                "Load more facts that share entities."
            )
        return cls(manifest, folds, trie, graph, walker)

    @cached_property
    def facts(self) -> Facts:
        """Those of the relations to predict, each with its `fold`."""
        return self.folds[self.folds["relation"].isin(self.manifest.relations)]

    @cached_property
    def held_out(self) -> Facts:
        return self.folds[self.folds["fold"] < self.manifest.calibration_folds]

    @cached_property
    def blind(self) -> Walker:
        """To which the held-out facts are hidden."""
        return self.walker.hiding(self.held_out)

    @cached_property
    def demand(self) -> Demand:
        chunks = self.blind.all_degrees(self.graph.entities)
        return Demand.fit(self.trie.predicted, (degrees for _, degrees in chunks))

    @cached_property
    def joined_pairs(self) -> pd.DataFrame:
        """The head and tail of a sample of all edges."""
        graph, lucks = self.graph, []
        for span in spans(len(graph)):
            head, tail = (graph.entities.hashes[end[span]] for end in (graph.head, graph.tail))
            pair = mix(np.minimum(head, tail), np.maximum(head, tail))
            lucks.append(uniform(self.manifest.seed, pair))
        luck = np.concatenate(lucks)
        rows = np.flatnonzero(luck < 5 * JOINED_PAIRS / len(graph))
        sample = graph.edges(rows)[["head", "tail"]].assign(luck=luck[rows]).drop_duplicates()
        return sample.sort_values(["luck", "head"], ignore_index=True).head(JOINED_PAIRS)

    def training_edges(self) -> Iterator[Edges]:
        held_out = self.held_out
        return (edges[edges["text"] | ~among(edges, held_out)] for edges in self.graph.scan())

    def hiding(self, fold: int) -> Walker:
        return self.walker.hiding(self.folds[self.folds["fold"] == fold])


def cut_folds(
    graph: Graph, relations: Sequence[str], valid: Facts, told: Facts, seed: int
) -> tuple[Facts, int]:
    """The folds, and how many of them are held out. `told` are true pairs, in the graph or not."""
    folds = assign_folds(graph, relations, valid, seed)
    told = told[~among(told, folds)]
    folds = pd.concat([folds, told.assign(fold=lots(told, FOLDS, seed))], ignore_index=True)
    own = folds["relation"].isin(relations).to_numpy()
    held_out = min(3, -(-CALIBRATION_FACTS * FOLDS // max(1, int(own.sum()))))

    valid = valid[valid["relation"].isin(relations) & graph.has_ends(valid)]
    valid = valid[~among(valid, folds)]
    share = valid["relation"].map(valid["relation"].value_counts() / pd.Series(graph.relations))
    if (share >= VALID_SHARE).sum() >= FEWEST_VALID:
        held_out = 1
        lacking = own & ~folds["relation"].isin(valid["relation"][share >= VALID_SHARE]).to_numpy()
        tie = mix(pair_hash(folds), folds["fold"].to_numpy())
        folds.loc[(folds["fold"] == 0) & ~member(tie, tie[lacking]), "fold"] = FOLDS
    valid = valid.assign(fold=lots(valid, held_out, seed))
    return pd.concat([folds, valid], ignore_index=True), held_out
