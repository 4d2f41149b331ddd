"""What a batch of queries proposes: the candidates that have a real chance and a reason."""

from dataclasses import dataclass

import numpy as np

from pathkb.arrays import rank_within
from pathkb.graph.demand import Demand
from pathkb.models.confidence import features
from pathkb.models.scorer import Scorer, Scores
from pathkb.typing import Array, Floats, Ids, Ints
from pathkb.walk.walker import Walker

BATCH = 128
LEAST_CHANCE = 0.005  # for a query with no answers yet


@dataclass(frozen=True, eq=False)
class Proposals:
    scores: Scores
    candidate: Ints  # each proposal's place in `scores`
    source: Ids
    target: Ids
    features: Floats


@dataclass(frozen=True, eq=False)
class Proposer:
    """Calibration and completion both propose through this, so that one measures the other."""

    scorer: Scorer
    demand: Demand

    def plausible_sources(self, walker: Walker, ids: Ids, steps: list[int]) -> dict[int, Ids]:
        found: dict[int, list[Array]] = {step: [] for step in steps}
        for chunk, degrees in walker.all_degrees(ids):
            for step in steps:
                likely = np.flatnonzero(self.demand.plausible(self.tree(step), degrees))
                found[step].append(chunk[likely[walker.view.admits(step ^ 1, chunk, likely)]])
        return {step: np.concatenate(parts) for step, parts in found.items()}

    def propose(self, walker: Walker, step: int, sources: Ids, top: int | None = None) -> Proposals:
        """All that have a real chance or, with `top`, the best so many for each source."""
        scores = self.scorer.score(walker, step, sources)
        affinity, answers = self._demand(walker, step, sources, scores)

        # No edge without a reason: some path must speak for it.
        reasons = np.zeros(len(scores.query) + 1, bool)
        reasons[scores.owner[scores.share > 0]] = True
        kept = np.flatnonzero(reasons[:-1])
        if top is None:
            kept = kept[scores.chance[kept] * (1 + answers[scores.query[kept]]) >= LEAST_CHANCE]
        else:
            kept = kept[rank_within(scores.query[kept], -scores.total[kept]) < top]
        query = scores.query[kept]
        x = features(scores.chance[kept], scores.strength[kept], answers[query], affinity[query])
        return Proposals(scores, kept, sources[query], scores.entities.ids[scores.target[kept]], x)

    def judge(self, walker: Walker, step: int, sources: Ids, targets: Ids) -> Floats:
        """The features that each pair would have as a proposal."""
        scores = self.scorer.score(walker, step, sources, targets)
        affinity, answers = self._demand(walker, step, sources, scores)
        return features(scores.chance, scores.strength, answers, affinity)

    def _demand(
        self, walker: Walker, step: int, sources: Ids, scores: Scores
    ) -> tuple[Floats, Ints]:
        codes, entities = walker.locate(sources, scores.entities)
        return self.demand.affinity(self.tree(step), entities.degrees[codes])

    def tree(self, step: int) -> int:
        return int(self.scorer.trie.tree(step))
