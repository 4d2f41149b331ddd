"""The two stages together."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from pathkb.models.default.causes import weigh_causes
from pathkb.models.default.features import features, rules_for
from pathkb.models.default.pool import Pool, Pooler
from pathkb.models.default.ranker import Ranker
from pathkb.models.scorer import NeighbourRule, Scores
from pathkb.typing import Array, Floats, Ids, Ints
from pathkb.walk.trie import Trie
from pathkb.walk.walker import Walker


@dataclass(frozen=True, eq=False)
class DefaultScorer:
    pooler: Pooler
    ranker: Ranker

    @property
    def trie(self) -> Trie:
        return self.pooler.network.trie

    def has_seen(self, step: int, steps: Ints) -> Array:
        return self.trie.lists(step, steps)

    def score(self, walker: Walker, step: int, sources: Ids, targets: Ids | None = None) -> Scores:
        if targets is None:
            pool = self.pooler.pool(walker, step, sources)
            chosen: Ints = np.flatnonzero(pool.rival)
            query = pool.pairs.query[chosen]
        else:
            asking, distinct = pd.factorize(sources)
            pool = self.pooler.pool(walker, step, distinct, (asking, targets))
            chosen, query = pool.asked, np.arange(len(sources))
        names, x = features(self.pooler, walker, step, pool)
        score = self._reranked(pool, x)
        of = pool.pairs.query[chosen]
        log_chance = score[chosen] - pool.log_sum(score)[of]
        # The softmax ignores a query's own level, which the path model's raw scores restore.
        strength = pool.log_sum(pool.by_paths)[of]
        place = np.full(len(score), -1)
        place[chosen] = np.arange(len(chosen))
        paths = pool.paths

        def rules(rows: Ints) -> list[NeighbourRule | None]:
            found = rules_for(self.pooler, walker, step, pool, chosen[rows])
            return [found.strongest(pair) for pair in range(len(rows))]

        return Scores(
            query=query,
            target=pool.pairs.target[chosen],
            total=log_chance + strength,
            chance=np.exp(log_chance.clip(max=0)),
            strength=strength,
            joined=pool.tally.joined[chosen] > 0,
            entities=pool.entities,
            owner=np.where(paths.previous >= 0, place[pool.pairs.owner], -1),
            share=pool.share,
            spell=partial(
                paths.spell, width=self.pooler.manifest.bounds.length, backwards=bool(step & 1)
            ),
            causes=lambda rows: weigh_causes(self.ranker, pool, names, x, chosen[rows]),
            rules=rules,
        )

    def _reranked(self, pool: Pool, x: Floats) -> Floats:
        """The best are corrected. The rest keep their order, below them."""
        top = pool.top
        corrections = self.ranker.corrections(x)
        least = np.where(top >= 0, corrections, np.inf).min(axis=1)
        score: Floats = pool.base + np.nan_to_num(least, posinf=0)[pool.pairs.query]
        score[top[top >= 0]] = (pool.base[top] + corrections)[top >= 0]
        return score
