"""The paper's systems as a `Scorer`: walks find candidates, and a system classifies each pair."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from pathkb.arrays import best_within
from pathkb.dataset.manifest import Manifest
from pathkb.dataset.pairs import reach
from pathkb.graph.demand import Demand
from pathkb.models.paper.systems import System
from pathkb.models.scorer import CAUSES, Scores
from pathkb.typing import Array, Ids, Ints
from pathkb.walk.join import pair_routes
from pathkb.walk.routes import Routes
from pathkb.walk.trie import Trie
from pathkb.walk.walker import Walker

CANDIDATES = 30  # for each source: those that draw its walks most


@dataclass(frozen=True, eq=False)
class PaperScorer:
    manifest: Manifest
    trie: Trie
    demand: Demand | None  # None, like an empty trie, for a model of path files
    systems: dict[str, System]  # by relation

    def has_seen(self, step: int, steps: Ints) -> Array:
        rows = np.arange(len(steps))
        routes = Routes(rows, rows, steps, steps[:, :0], np.empty(0, object))
        return self._system(step).selection.has_seen(routes)

    def score(self, walker: Walker, step: int, sources: Ids, targets: Ids | None = None) -> Scores:
        query: Ints = np.arange(len(sources))
        if targets is None:
            assert self.demand
            found = reach(walker, self.manifest, self.trie, self.demand, step, sources)
            query, target, pull, entities = found
            best = best_within(query, pull, CANDIDATES)
            query, targets = query[best[best >= 0]], entities.ids(target[best[best >= 0]])
        heads, tails = (targets, sources[query]) if step & 1 else (sources[query], targets)
        routes = pair_routes(walker, heads, tails, self.manifest.bounds, self.manifest.seed)
        total, share = self._system(step).score(routes)
        codes, entities = walker.locate(np.concatenate([routes.ids, targets]))
        via = np.append(codes, -1)[routes.via]
        return Scores(
            query=query,
            target=codes[len(routes.ids) :],
            total=total,
            chance=special.expit(total),
            strength=np.zeros(len(total)),
            joined=np.bincount(routes.pair, (routes.steps >= 0).sum(axis=1) == 1, len(total)) > 0,
            entities=entities,
            owner=routes.pair,
            share=share,
            spell=lambda rows: (routes.steps[rows], via[rows]),
            causes=lambda rows: np.eye(len(CAUSES))[np.zeros(len(rows), int)],
            rules=lambda rows: [None] * len(rows),
        )

    def _system(self, step: int) -> System:
        return self.systems[self.manifest.vocabulary.name(step)]
