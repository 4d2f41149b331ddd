"""What a batch of queries proposes: the candidates that have a real chance and a reason."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pathkb.arrays import rank_within, text_hash
from pathkb.graph.catalogue import Catalogue
from pathkb.graph.demand import Demand
from pathkb.models.confidence import features
from pathkb.models.scorer import Scorer, Scores
from pathkb.typing import Array, Floats, Ids, Ints
from pathkb.walk.walker import Walker

LEAST_CHANCE = 0.005  # for a query with no answers yet


@dataclass(frozen=True, eq=False)
class Proposals:
    scores: Scores
    candidate: Ints  # each proposal's place in `scores`
    source: Ids
    target: Ids
    features: Floats
    plausibility: Floats  # 1, or less for a source that a whole-graph run would not ask about


@dataclass(frozen=True, eq=False)
class Proposer:
    """Calibration and completion both propose through this, so that one measures the other."""

    scorer: Scorer
    demand: Demand

    def sources(self, walker: Walker, entities: Catalogue, steps: list[int]) -> dict[int, Ints]:
        """For each step, the codes of the entities that plausibly take it, ascending."""
        found: dict[int, list[Ints]] = {step: [] for step in steps}
        for codes, degrees in walker.all_degrees(entities):
            likely = self.demand.plausible(self.scorer.trie.tree(steps), degrees)
            for step, rows in zip(steps, likely, strict=True):
                found[step].append(
                    codes[rows][walker.view.admits(step ^ 1, entities.ids, codes[rows])]
                )
        return {step: np.concatenate(parts) for step, parts in found.items()}

    def propose(
        self,
        walker: Walker,
        step: int,
        sources: Ids,
        top: int | None = None,
        allowed: Callable[[Array, Array], Array] | None = None,
    ) -> Proposals:
        """All that have a real chance and a path or, with `top`, the best so many for each source.

        `allowed` says which pairs may be proposed, given the hashes of their two ends.
        """
        scores = self.scorer.score(walker, step, sources)
        affinity, answers = self._affinity(walker, step, sources, scores)
        wanted = scores.total > -np.inf
        if top is None:
            has_path = np.zeros(len(wanted) + 1, bool)
            has_path[scores.owner[scores.share > 0]] = True
            wanted &= has_path[:-1] & (scores.chance * (1 + answers[scores.query]) >= LEAST_CHANCE)
        kept = np.flatnonzero(wanted)
        if allowed:
            targets = scores.entities.hashes(scores.target[kept])
            kept = kept[allowed(text_hash(sources)[scores.query[kept]], targets)]
        if top is not None:
            kept = kept[rank_within(scores.query[kept], -scores.total[kept]) < top]
        return self._proposals(step, scores, kept, sources, affinity, answers)

    def judge(self, walker: Walker, step: int, sources: Ids, targets: Ids) -> Proposals:
        """Each pair, as if it were proposed."""
        scores = self.scorer.score(walker, step, sources, targets)
        demand = self._affinity(walker, step, sources, scores)
        return self._proposals(step, scores, np.arange(len(sources)), sources, *demand)

    def tree(self, step: int) -> int:
        return int(self.scorer.trie.tree(step))

    def _affinity(
        self, walker: Walker, step: int, sources: Ids, scores: Scores
    ) -> tuple[Floats, Ints]:
        codes, entities = walker.locate(sources, scores.entities)
        return self.demand.affinity(self.tree(step), entities.degrees(codes))

    def _proposals(
        self, step: int, scores: Scores, kept: Ints, sources: Ids, affinity: Floats, answers: Ints
    ) -> Proposals:
        query = scores.query[kept]
        x = features(scores, kept, answers[query], affinity[query])
        plausibility = self.demand.plausibility(self.tree(step), affinity, answers)[query]
        targets = scores.entities.ids(scores.target[kept])
        return Proposals(scores, kept, sources[query], targets, x, plausibility)
