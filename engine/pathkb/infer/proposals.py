"""The candidates of a batch of queries: what the walks reach, less what is known."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pathkb.arrays import chunks, member, rank_within
from pathkb.dataset.manifest import Manifest
from pathkb.models.confidence import features
from pathkb.models.demand import Demand
from pathkb.models.scorer import Scorer
from pathkb.typing import Array, Floats, Ids, Ints, Sparse
from pathkb.walk.paths import Paths
from pathkb.walk.walker import Walker

BATCH = 128
LEAST_SHARE = 0.005  # of the softmax, for a query with no answers yet


@dataclass(frozen=True, eq=False)
class Proposals:
    step: int
    paths: Paths
    share: Floats  # of the score, for each row of `paths`
    pair: Ints  # each proposal's place in `paths.pairs`
    source: Ids
    target: Ids
    features: Floats


@dataclass(frozen=True, eq=False)
class Proposer:
    """Calibration and completion both propose through this, so that one measures the other."""

    manifest: Manifest
    scorer: Scorer
    demand: Demand

    def plausible_sources(self, walker: Walker, ids: Ids, steps: list[int]) -> dict[int, Ids]:
        found: dict[int, list[Array]] = {step: [] for step in steps}
        for chunk, degrees in degrees_of(walker, ids):
            for step in steps:
                likely = chunk[self.demand.plausible(self.tree(step), degrees)]
                found[step].append(likely[walker.view.admits(step ^ 1, likely)])
        return {step: np.concatenate(parts) for step, parts in found.items()}

    def propose(self, walker: Walker, step: int, sources: Ids, top: int | None = None) -> Proposals:
        """All that have a real chance or, with `top`, the best so many for each source."""
        steps = np.full(len(sources), step)
        guide = (self.scorer.trie, steps)
        paths = walker.walk(sources, self.manifest.bounds, self.manifest.seed, guide)
        scores = self.scorer.score(step, paths)
        known, _ = walker.answers(sources, steps, paths.entities)
        owner, keys = paths.pairs
        admitted = walker.view.admits(step, paths.entities.ids[keys & 0xFFFFFFFF])
        pair = np.flatnonzero(admitted & ~member(keys, known))
        query, score = keys[pair] >> 32, scores.total[pair]

        best = np.full(len(sources), -np.inf)
        np.maximum.at(best, query, score)
        strength = best[query] + np.log(np.bincount(query, np.exp(score - best[query]))[query])
        share = np.exp(score - strength)
        degrees = paths.entities.degrees[paths.target[: len(sources)]]
        affinity, answers = self.demand.affinity(self.tree(step), degrees)

        # No edge without a reason: some path must speak for it.
        reasons = np.bincount(owner, (scores.share > 0) & (paths.previous >= 0))
        kept = np.flatnonzero(reasons[pair])
        if top is None:
            kept = kept[share[kept] * (1 + answers[query[kept]]) >= LEAST_SHARE]
        else:
            kept = kept[rank_within(query[kept], -score[kept]) < top]
        pair, query = pair[kept], query[kept]
        x = features(share[kept], strength[kept], answers[query], affinity[query])
        target = paths.entities.ids[keys[pair] & 0xFFFFFFFF]
        return Proposals(step, paths, scores.share, pair, sources[query], target, x)

    def tree(self, step: int) -> int:
        return int(self.scorer.trie.tree(step))


def degrees_of(walker: Walker, ids: Ids) -> Iterator[tuple[Ids, Sparse]]:
    for chunk in chunks(ids, 100_000):
        codes, entities = walker.locate(chunk)
        yield chunk, entities.degrees[codes]
