"""What a batch of queries proposes: the candidates that have a real chance and a reason."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pathkb.arrays import rank_within, text_hash
from pathkb.graph.demand import Demand
from pathkb.models.confidence import features
from pathkb.models.scorer import Scorer, Scores
from pathkb.typing import Array, Floats, Ids, Ints, Sparse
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

    def sources(
        self, walker: Walker, ids: Ids, steps: list[int], every: bool = False
    ) -> dict[int, Ids]:
        """For each step, the entities that plausibly take it, or `every` one that may."""
        found: dict[int, list[Array]] = {step: [] for step in steps}
        for chunk, degrees in walker.all_degrees(ids):
            for step in steps:
                likely = np.flatnonzero(self.demand.plausible(self.tree(step), degrees) | every)
                found[step].append(chunk[likely[walker.view.admits(step ^ 1, chunk, likely)]])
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
        degrees = _degrees(walker, sources, scores)
        _, answers = self.demand.affinity(self.tree(step), degrees)
        wanted = scores.total > -np.inf
        if top is None:
            has_path = np.zeros(len(wanted) + 1, bool)
            has_path[scores.owner[scores.share > 0]] = True
            wanted &= has_path[:-1] & (scores.chance * (1 + answers[scores.query]) >= LEAST_CHANCE)
        kept = np.flatnonzero(wanted)
        if allowed:
            targets = scores.entities.hashes[scores.target[kept]]
            kept = kept[allowed(text_hash(sources)[scores.query[kept]], targets)]
        if top is not None:
            kept = kept[rank_within(scores.query[kept], -scores.total[kept]) < top]
        return self._proposals(step, scores, kept, sources, degrees)

    def judge(self, walker: Walker, step: int, sources: Ids, targets: Ids) -> Proposals:
        """Each pair, as if it were proposed."""
        scores = self.scorer.score(walker, step, sources, targets)
        degrees = _degrees(walker, sources, scores)
        return self._proposals(step, scores, np.arange(len(sources)), sources, degrees)

    def tree(self, step: int) -> int:
        return int(self.scorer.trie.tree(step))

    def _proposals(
        self, step: int, scores: Scores, kept: Ints, sources: Ids, degrees: Sparse
    ) -> Proposals:
        tree, query = self.tree(step), scores.query[kept]
        affinity, answers = self.demand.affinity(tree, degrees)
        x = features(scores, kept, answers[query], affinity[query])
        ends = sources[query], scores.entities.ids[scores.target[kept]]
        return Proposals(scores, kept, *ends, x, self.demand.plausibility(tree, degrees)[query])


def _degrees(walker: Walker, sources: Ids, scores: Scores) -> Sparse:
    codes, entities = walker.locate(sources, scores.entities)
    return entities.degrees[codes]
