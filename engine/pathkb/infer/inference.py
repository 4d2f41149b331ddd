"""Inferred facts: for whole relations, for some entities, or for given triples."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from pathkb.arrays import BATCH, batches_by, chunks, member, mix, pair_key, text_hash
from pathkb.dataset.pairs import ends
from pathkb.graph.edges import FACT, NO_FACTS, fact_hash
from pathkb.graph.split import FOLDS, lots
from pathkb.infer.evidence import Names, evidence_of
from pathkb.infer.proposals import Proposals, Proposer
from pathkb.models.confidence import Calibration
from pathkb.models.model import Model
from pathkb.parallel import map_shards
from pathkb.typing import Array, Facts, Floats, Ids, Ints
from pathkb.walk.walker import ENTITIES_AT_ONCE, Walker
from pathkb_cypher.progress import track

BEST = 5
_NOBODY = np.empty(0, object)
_EVIDENCE = ["evidence", "head_name", "tail_name", "via", "steps", "causes"]


@dataclass(frozen=True, eq=False)
class Scope:
    """What to ask. Given `heads` or `tails`, only those entities may be at that end."""

    relations: Sequence[str]
    least: float = 0
    top: int | None = None  # for each entity that is asked about, whatever speaks for them
    heads: Ids | None = None
    tails: Ids | None = None


class _Shard(NamedTuple):
    chunk: int  # all questions about an entity are in one chunk
    share: float  # of the whole job
    step: int
    sources: Ids


@dataclass(frozen=True, eq=False)
class Inference:
    """Its tables have head, relation, tail, confidence, the evidence, and the two names."""

    model: Model
    walker: Walker
    names: Names
    missing: float | None
    rejected: Facts = field(default_factory=lambda: NO_FACTS)

    def complete(self, scope: Scope, ids: Ids = _NOBODY) -> Iterator[pd.DataFrame]:
        """Tables of the proposals, each with the best few of those that fall short.

        Unless the scope has its own entities, it asks the plausible ones among `ids`.
        """
        found = map_shards(
            lambda shard: (shard, self._infer(scope, shard)), self._shards(scope, ids)
        )
        results = track(found, "Inferring", 1, lambda result: result[0].share)
        for _, of_chunk in groupby(results, lambda result: result[0].chunk):
            tables = (table for _, table in of_chunk)
            for table in tables if scope.top is None else [_best_of_each(tables, scope.top)]:
                yield table.drop(columns=["score", "source", "causes"])

    def judge(self, triples: Facts, explained: bool) -> pd.DataFrame:
        """The `score` and `confidence` of each, and whether it is `known`. A known fact is hidden
        from the walks, so as not to be its own evidence."""

        def work(shard: tuple[Walker, int, Facts]) -> pd.DataFrame:
            walker, step, rows = shard
            found = self._proposer.judge(walker, step, *ends(rows, step))
            table = self._table(step, found, np.arange(len(rows)), explained)
            return table.drop(columns="source").set_axis(rows.index)

        distinct = triples[FACT].drop_duplicates(ignore_index=True)
        known = self._known(distinct)

        shards = (
            (walker, step, batch)
            for _, lot in distinct.groupby(np.where(known, lots(distinct, FOLDS, 0), -1))
            for walker in [self.walker.hiding(lot) if known[lot.index[0]] else self.walker]
            for step, batch in self._batches(lot)
        )
        judged = pd.concat(track(map_shards(work, shards), "Scoring", len(distinct), len))
        judged = judged.sort_index().assign(known=known)
        return triples[FACT].merge(judged, "left", FACT).set_axis(triples.index)

    def better_end(self, relation: str) -> int:
        """Ask people for their country, not countries for their people."""
        step, proposer = self.model.manifest.vocabulary.step(relation), self._proposer
        heads, tails = (proposer.demand.holders[proposer.tree(s)] for s in (step, step + 1))
        return step + bool(tails > heads)

    def steps(self, scope: Scope) -> list[int]:
        if scope.heads is None and scope.tails is None:
            return [self.better_end(relation) for relation in scope.relations]
        step = self.model.manifest.vocabulary.step
        return [step(relation, scope.heads is None) for relation in scope.relations]

    @property
    def calibration(self) -> Calibration:
        assert self.model.calibration
        return self.model.calibration

    @cached_property
    def _proposer(self) -> Proposer:
        assert self.model.demand
        return Proposer(self.model.scorer, self.model.demand)

    def _shards(self, scope: Scope, ids: Ids) -> Iterator[_Shard]:
        steps, given = self.steps(scope), scope.tails if scope.heads is None else scope.heads
        ids = ids if given is None else given
        for number, chunk in enumerate(chunks(ids, ENTITIES_AT_ONCE)):
            asked = self._proposer.sources(self.walker, chunk, steps, every=given is not None)
            jobs = [(step, batch) for step in steps for batch in chunks(asked[step], BATCH)]
            yield from (_Shard(number, len(chunk) / len(ids) / len(jobs), *job) for job in jobs)

    def _infer(self, scope: Scope, shard: _Shard) -> pd.DataFrame:
        step, relation = shard.step, text_hash([self.model.manifest.vocabulary.name(shard.step)])

        def allowed(sources: Array, targets: Array) -> Array:
            head, tail = (targets, sources) if step & 1 else (sources, targets)
            fits = ~member(mix(head, relation, tail), self._rejected)
            return fits if scope.tails is None else fits & member(tail, text_hash(scope.tails))

        found = self._proposer.propose(self.walker, step, shard.sources, scope.top, allowed)
        score, confidence = self._worth(step, found)
        best = np.lexsort((-score, -confidence))[: max(BEST, np.sum(confidence >= scope.least))]
        return self._table(step, found, best, explained=True)

    @cached_property
    def _rejected(self) -> Array:
        return fact_hash(self.rejected)

    def _worth(self, step: int, found: Proposals) -> tuple[Floats, Floats]:
        tree, calibration = self._proposer.tree(step), self.calibration
        confidence = calibration.confidence(tree, found.features, self.missing)
        score = calibration.log_odds(tree, found.features) + np.log(found.plausibility)
        return score, confidence * found.plausibility

    def _table(self, step: int, found: Proposals, rows: Ints, explained: bool) -> pd.DataFrame:
        vocabulary, source = self.model.manifest.vocabulary, found.source[rows]
        head, tail = (source, found.target[rows])[:: 1 - step % 2 * 2]
        table = pd.DataFrame(
            {"head": head, "relation": vocabulary.name(step), "tail": tail}, dtype="str"
        )
        table["score"], table["confidence"] = (x[rows] for x in self._worth(step, found))
        if explained:
            candidates = found.candidate[rows]
            why = evidence_of(found.scores, candidates, source, step, vocabulary, self.names)
            table = table.join(pd.DataFrame(why, columns=_EVIDENCE))
        return table.assign(source=source)

    def _batches(self, triples: Facts) -> Iterator[tuple[int, Facts]]:
        for relation, rows in triples.groupby("relation"):
            step = self.better_end(str(relation))
            yield from ((step, batch) for batch in batches_by(rows, "tail" if step & 1 else "head"))

    def _known(self, triples: Facts) -> Array:
        known = np.zeros(len(triples), bool)
        for step, rows in self._batches(triples):
            sources, targets = ends(rows, step)
            query, distinct = pd.factorize(sources)
            steps = np.full(len(distinct), step)
            answers, entities = self.walker.answers(distinct, steps, self.walker.entities)
            known[rows.index] = member(pair_key(query, entities.codes(targets)), answers)
        return known


def _best_of_each(tables: Iterable[pd.DataFrame], top: int) -> pd.DataFrame:
    """Over all relations. Tables pile up only until they outgrow the result so far."""

    def merged(pile: list[pd.DataFrame]) -> pd.DataFrame:
        order = ["source", "confidence", "score"]
        together = pd.concat(pile).sort_values(order, ascending=[True, False, False])
        return together.groupby("source").head(top)

    pile: list[pd.DataFrame] = []
    for table in tables:
        pile.append(table)
        if sum(map(len, pile)) > 2 * len(pile[0]):
            pile = [merged(pile)]
    return merged(pile)
