"""Inferred facts: for whole relations, or for one entity."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pathkb.arrays import chunks
from pathkb.infer.evidence import describe, strongest_routes
from pathkb.infer.proposals import BATCH, Proposer
from pathkb.models.model import Model
from pathkb.parallel import map_shards
from pathkb.typing import Ids
from pathkb.walk.walker import Walker
from pathkb_cypher.progress import track

COLUMNS = ["head", "relation", "tail", "confidence", "evidence", "head_name", "tail_name"]
BEST = 5


@dataclass(frozen=True, eq=False)
class Inference:
    """Its tables have `COLUMNS`, the most confident row first."""

    model: Model
    walker: Walker
    names: Callable[[Iterable[str]], Mapping[str, str]]
    missing: float | None

    def complete(self, relations: Sequence[str], ids: Ids, least: float) -> pd.DataFrame:
        """The facts of at least that confidence, and the `BEST` in any case."""
        steps = [self._better_end(relation) for relation in relations]
        asked = self._proposer.plausible_sources(self.walker, ids, steps)
        jobs = [(step, batch) for step in steps for batch in chunks(asked[step], BATCH)]
        results = map_shards(lambda job: self._infer(*job, least), jobs)
        found = _ranked(list(track(results, "Inferring", len(jobs))))
        return self._named(found[(found["confidence"] >= least) | (found.index < BEST)])

    def predict(self, source: str, step: int, top: int) -> pd.DataFrame:
        return self._named(_ranked([self._infer(step, np.array([source], object), 0, top)]))

    @property
    def _proposer(self) -> Proposer:
        assert self.model.demand
        return Proposer(self.model.scorer, self.model.demand)

    def _better_end(self, relation: str) -> int:
        """Ask people for their country, not countries for their people."""
        step = self.model.manifest.vocabulary.step(relation)
        heads, tails = (
            self._proposer.demand.holders[self._proposer.tree(s)] for s in (step, step + 1)
        )
        return step + bool(tails > heads)

    def _infer(self, step: int, sources: Ids, least: float, top: int | None = None) -> pd.DataFrame:
        found = self._proposer.propose(self.walker, step, sources, top)
        tree = self._proposer.tree(step)
        assert self.model.calibration
        confidence = self.model.calibration.confidence(tree, found.features, self.missing)
        order = np.lexsort((-found.scores.total[found.candidate], -confidence))
        chosen = order[: max(BEST, np.count_nonzero(confidence >= least))]
        head, tail = found.source[chosen], found.target[chosen]
        routes = strongest_routes(found.scores, found.candidate[chosen])
        if step & 1:
            head, tail = tail, head
        return pd.DataFrame(
            {
                "head": pd.array(head, dtype="str"),
                "relation": self.model.manifest.vocabulary.name(step),
                "tail": pd.array(tail, dtype="str"),
                "confidence": confidence[chosen],
                "evidence": pd.Series(routes, dtype=object),
            }
        )

    def _named(self, found: pd.DataFrame) -> pd.DataFrame:
        names = self.names(e for routes in found["evidence"] for route in routes for e in route[0])
        vocabulary = self.model.manifest.vocabulary
        evidence = [
            [describe(r, vocabulary, names) for r in routes] for routes in found["evidence"]
        ]
        return found.assign(
            evidence=pd.Series(evidence, found.index, object),
            head_name=found["head"].map(names),
            tail_name=found["tail"].map(names),
        )


def _ranked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    together = pd.concat(tables) if tables else pd.DataFrame(columns=COLUMNS)
    return together.sort_values("confidence", ascending=False, kind="stable", ignore_index=True)
