"""Inferred facts: for whole relations, for some entities, or for given triples."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from pathkb.arrays import BATCH, batches_by, chunks, member, pair_key
from pathkb.dataset.pairs import ends
from pathkb.graph.catalogue import EMPTY, Catalogue
from pathkb.graph.edges import FACT, NO_FACTS, fact_hash
from pathkb.graph.split import FOLDS, lots
from pathkb.infer.assess import Assessor, Scope
from pathkb.infer.evidence import Names, in_words
from pathkb.models.model import Model
from pathkb.parallel import map_shards
from pathkb.typing import Array, Facts, Ids
from pathkb.walk.walker import Walker
from pathkb_cypher.progress import track

ASKED_AT_ONCE = 50_000  # entities; with `top`, their best answers wait in memory
FEW_TYPES = 400
_EVIDENCE = ["evidence", "head_name", "tail_name", "via", "steps", "causes"]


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

    @cached_property
    def assessor(self) -> Assessor:
        return Assessor(self.model, self.missing, fact_hash(self.rejected))

    def complete(self, scope: Scope, entities: Catalogue = EMPTY) -> Iterator[pd.DataFrame]:
        """Tables of the proposals, each with the best few of those that fall short.

        Unless the scope has its own entities, it asks the plausible ones among these.
        """
        assessor, walker = self.assessor, self.walker

        def work(shard: _Shard) -> tuple[int, float, pd.DataFrame]:
            table = assessor.propose(walker, scope, shard.step, shard.sources)
            return shard.chunk, shard.share, table

        found = map_shards(work, self._shards(scope, entities))
        results = track(found, "Inferring", 1, lambda result: result[1])
        for _, of_chunk in groupby(results, lambda result: result[0]):
            tables = (table for _, _, table in of_chunk)
            for table in tables if scope.top is None else [_best_of_each(tables, scope.top)]:
                yield self._worded(table).drop(columns=["score", "source", "causes"])

    def judge(self, triples: Facts, explained: bool) -> pd.DataFrame:
        """The `score` and `confidence` of each, and whether it is `known`. A known fact is hidden
        from the walks, so as not to be its own evidence."""
        assessor, distinct = self.assessor, triples[FACT].drop_duplicates(ignore_index=True)
        known = self._known(distinct)
        shards = (
            (walker, step, batch)
            for _, lot in distinct.groupby(np.where(known, lots(distinct, FOLDS, 0), -1))
            for walker in [self.walker.hiding(lot) if known[lot.index[0]] else self.walker]
            for step, batch in self._batches(lot)
        )
        found = map_shards(lambda shard: assessor.judge(*shard, explained), shards)
        judged = pd.concat(track(found, "Scoring", len(distinct), len)).sort_index()
        judged = (self._worded(judged) if explained else judged).drop(columns="source")
        return triples[FACT].merge(judged.assign(known=known), "left", FACT).set_axis(triples.index)

    def better_end(self, relation: str) -> int:
        """Ask people for their country, not countries for their people."""
        step, proposer = self.model.manifest.vocabulary.step(relation), self.assessor.proposer
        heads, tails = (proposer.demand.holders[proposer.tree(s)] for s in (step, step + 1))
        return step + bool(tails > heads)

    def steps(self, scope: Scope) -> list[int]:
        if scope.heads is None and scope.tails is None:
            return [self.better_end(relation) for relation in scope.relations]
        step = self.model.manifest.vocabulary.step
        return [step(relation, scope.heads is None) for relation in scope.relations]

    def _shards(self, scope: Scope, entities: Catalogue) -> Iterator[_Shard]:
        steps, given = self.steps(scope), scope.tails if scope.heads is None else scope.heads
        ids = entities.ids if given is None else given.take
        if given is None:
            asked = self.assessor.proposer.sources(self.walker, entities, steps)
        else:
            places, admits = np.arange(len(given)), self.walker.view.admits
            asked = {step: places[admits(step ^ 1, ids, places)] for step in steps}
        total, anyone = sum(map(len, asked.values())), np.unique(np.concatenate([*asked.values()]))
        for number, chunk in enumerate(chunks(anyone, ASKED_AT_ONCE)):
            for step, codes in asked.items():
                first, end = np.searchsorted(codes, [chunk[0], chunk[-1] + 1])
                for batch in chunks(codes[first:end], self._batch_size(step)):
                    yield _Shard(number, len(batch) / total, step, ids(batch))

    def _batch_size(self, step: int) -> int:
        """Few path types give few rows, and then the cost of a batch itself weighs most."""
        trie = self.model.scorer.trie
        return BATCH * int(np.clip(FEW_TYPES // np.diff(trie.starts)[trie.tree(step)], 1, 4))

    def _worded(self, table: pd.DataFrame) -> pd.DataFrame:
        """Here, where the database is: a worker cannot ask it for names."""
        why = in_words(table["reason"].tolist(), self.model.manifest.vocabulary, self.names)
        table = table.drop(columns="reason").reset_index(drop=True)
        return table.join(pd.DataFrame(why, columns=_EVIDENCE))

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
