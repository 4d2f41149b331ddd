"""One batch of questions to a model, answered with confidences and their reasons."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pathkb.arrays import member, mix, text_hash
from pathkb.dataset.pairs import ends
from pathkb.infer.evidence import reasons_for
from pathkb.infer.proposals import Proposals, Proposer
from pathkb.models.confidence import Calibration
from pathkb.models.model import Model
from pathkb.parallel import Shared
from pathkb.typing import Array, Facts, Ids
from pathkb.walk.walker import Walker

BEST = 5


@dataclass(frozen=True, eq=False)
class Scope:
    """What to ask. Given `heads` or `tails`, only those entities may be at that end."""

    relations: Sequence[str]
    least: float = 0
    top: int | None = None  # for each entity that is asked about, whatever speaks for them
    heads: Ids | None = None
    tails: Ids | None = None


@dataclass(frozen=True, eq=False)
class Assessor(Shared):
    """Its tables have head, relation, tail, score, confidence, the source, and a `Reason`."""

    model: Model
    missing: float | None
    rejected: Array  # the hashes of facts

    @property
    def calibration(self) -> Calibration:
        assert self.model.calibration
        return self.model.calibration

    @cached_property
    def proposer(self) -> Proposer:
        assert self.model.demand
        return Proposer(self.model.scorer, self.model.demand)

    def propose(self, walker: Walker, scope: Scope, step: int, sources: Ids) -> pd.DataFrame:
        """The proposals, and the best few of those that fall short."""
        relation = text_hash([self.model.manifest.vocabulary.name(step)])

        def allowed(sources: Array, targets: Array) -> Array:
            head, tail = (targets, sources) if step & 1 else (sources, targets)
            fits = ~member(mix(head, relation, tail), self.rejected)
            return fits if scope.tails is None else fits & member(tail, text_hash(scope.tails))

        found = self.proposer.propose(walker, step, sources, scope.top, allowed)
        table = self._table(step, found)
        score, confidence = table["score"].to_numpy(), table["confidence"].to_numpy()
        best = np.lexsort((-score, -confidence))[: max(BEST, np.sum(confidence >= scope.least))]
        return _explained(table.iloc[best], step, found).reset_index(drop=True)

    def judge(self, walker: Walker, step: int, triples: Facts, explained: bool) -> pd.DataFrame:
        found = self.proposer.judge(walker, step, *ends(triples, step))
        table = self._table(step, found)
        return (_explained(table, step, found) if explained else table).set_axis(triples.index)

    def _table(self, step: int, found: Proposals) -> pd.DataFrame:
        tree, calibration = self.proposer.tree(step), self.calibration
        head, tail = (found.target, found.source) if step & 1 else (found.source, found.target)
        relation = self.model.manifest.vocabulary.name(step)
        table = pd.DataFrame({"head": head, "relation": relation, "tail": tail}, dtype="str")
        confidence = calibration.confidence(tree, found.features, self.missing)
        return table.assign(
            score=calibration.log_odds(tree, found.features) + np.log(found.plausibility),
            confidence=confidence * found.plausibility,
            source=found.source,
        )


def _explained(table: pd.DataFrame, step: int, found: Proposals) -> pd.DataFrame:
    """The table's index has places among the proposals."""
    rows = table.index.to_numpy()
    reasons = reasons_for(found.scores, found.candidate[rows], found.source[rows], step)
    return table.assign(reason=pd.Series(reasons, table.index, object))
