"""Walks in the database, by queries/walk_step.cypher. The graph is not copied."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from pathkb.arrays import chunks, member, offsets
from pathkb.graph.catalogue import EMPTY, Catalogue
from pathkb.graph.hubs import Degrees, Hubs, count_edges
from pathkb.graph.view import View, as_queries
from pathkb.parallel import Result, Shard, map_here
from pathkb.typing import Array, Ids, Ints, Sparse
from pathkb.walk.entities import Entities
from pathkb.walk.paths import Bounds
from pathkb.walk.trie import ANY
from pathkb.walk.walker import Frontier, Moves, Walker
from pathkb_cypher.database import Database

WALKERS_A_QUERY = 20_000  # bounds the memory of one transaction
HUB = 10_000  # edges; reading more than this takes longer than planning a query
CACHED_DEGREES = 200_000  # entities
# Much of a graph with this many edges may be on disk. Queries side by side then share the waiting.
LARGE, SIDE_BY_SIDE = 1_000_000, 8

Types = tuple[tuple[str, ...], tuple[str, ...]]  # of relationships to read: outgoing, incoming

_MOVES = pa.schema(
    {
        "steps": pa.list_(pa.int32()),
        "degrees": pa.list_(pa.int32()),
        "rows": pa.list_(pa.list_(pa.int32())),
        "targets": pa.list_(pa.list_(pa.list_(pa.string()))),
    }
)


class CypherWalker(Walker):
    name = "cypher"

    def __init__(self, db: Database, view: View, hubs: Path | None = None) -> None:
        self._db, self._hubs = db, Hubs(hubs, view)
        self._threads = SIDE_BY_SIDE if db.read("size")["edges"] > LARGE else 1
        relations, phrases = view.vocabulary.relations, view.vocabulary.phrases
        self._vocabulary = {
            "relations": {name: n for n, name in enumerate(relations) if name not in view.excluded},
            "phrases": {name: number for number, name in enumerate(phrases, len(relations))},
        }
        self._stored_degrees: dict[str, Degrees] = {}  # with nothing hidden
        nobody = sparse.csr_array((0, view.vocabulary.size), dtype=np.int32)
        self._entities = Entities(EMPTY, nobody)
        self._show(view)

    @property
    def entities(self) -> Entities:
        return self._entities

    def all_degrees(self, entities: Catalogue) -> Iterator[tuple[Ints, Sparse]]:
        for codes in chunks(np.arange(len(entities), dtype=np.int32), WALKERS_A_QUERY):
            yield codes, self._degrees(entities.ids(codes))

    def _show(self, view: View) -> None:
        self.view = view
        self._hidden: dict[str, dict[str, list[int]]] = {}
        for source, step, target in as_queries(view.hidden, view.vocabulary).to_numpy().tolist():
            self._hidden.setdefault(source, defaultdict(list))[target].append(step)

    def degree(self, codes: Ints, steps: Ints, entities: Entities) -> Ints:
        place, distinct = pd.factorize(codes)
        return self._degrees(entities.ids(distinct))[place, steps] if len(codes) else codes

    def _degrees(self, ids: Ids) -> Sparse:
        rows = {id: self._stored_degrees.get(id) for id in ids}
        if len(self._stored_degrees) > CACHED_DEGREES:
            self._stored_degrees.clear()
        noted = self._hubs.degrees(self._db, (id for id, row in rows.items() if row is None))
        self._stored_degrees |= noted
        rows |= noted
        unknown = np.array([id for id, row in rows.items() if row is None], object)
        for found in self._each(
            lambda chunk: self._db.read("degrees", ids=chunk.tolist(), **self._vocabulary),
            self._parts(unknown),
        ):
            for id, steps, degrees in zip(*found, strict=True):
                rows[id] = self._stored_degrees[id] = (steps, degrees)
        stored = [row or ([], []) for row in rows.values()]
        hidden = [
            Counter(chain(*self._hidden[id].values())) if id in self._hidden else {} for id in ids
        ]
        return self._matrix(stored) - self._matrix([(row.keys(), row.values()) for row in hidden])

    def _parts(self, rows: Array) -> list[Array]:
        return chunks(rows, int(np.clip(-(-len(rows) // self._threads), 4, WALKERS_A_QUERY)))

    def _each(self, read: Callable[[Shard], Result], parts: Iterable[Shard]) -> Iterator[Result]:
        return map_here(read, parts, self._threads) if self._threads > 1 else map(read, parts)

    def _matrix(self, rows: list[Any]) -> Sparse:
        steps, counts = (np.fromiter(chain(*(row[i] for row in rows)), np.int32) for i in (0, 1))
        first = offsets(np.array([len(row[0]) for row in rows], int)).astype(np.int32)
        matrix = sparse.csr_array((counts, steps, first), (len(rows), self.view.vocabulary.size))
        return matrix.sorted_indices()

    def _move(
        self,
        frontier: Frontier,
        entities: Entities,
        follows: tuple[Ints, Ints],
        bounds: Bounds,
        counted: bool = True,
    ) -> tuple[Moves, Entities]:
        step_of = partial(self._step, frontier, entities, follows, bounds)
        tables = self._each(step_of, self._queries(frontier, entities, follows, bounds))
        found = pa.concat_tables([_MOVES.empty_table(), *tables])
        rows, taken = (pc.list_flatten(found[column]) for column in ("rows", "targets"))
        step, degree = (
            np.repeat(pc.list_flatten(found[column]), pc.list_value_length(rows))
            for column in ("steps", "degrees")
        )
        walker, taken = pc.list_flatten(rows).to_numpy(), pc.list_flatten(taken)
        count = pc.list_value_length(taken).to_numpy()
        ids = pc.list_flatten(taken).combine_chunks().dictionary_encode()
        reached = ids.dictionary.to_numpy(zero_copy_only=False)
        if not counted:
            new = reached[entities.codes(reached) < 0]
            entities = entities.extended(new, self._matrix([([], [])] * len(new)))
        codes, entities = self.locate(reached, entities)
        targets = codes[ids.indices.to_numpy()]
        ways_back = np.ones(len(targets), np.int32)  # even if the graph has changed under the walk
        if counted and len(targets):
            back = entities.degrees(codes)[ids.indices.to_numpy(), np.repeat(step ^ 1, count)]
            ways_back = np.maximum(ways_back, back)
        order = np.lexsort((step, walker))
        columns = (column[order] for column in (walker, step, degree, offsets(count), count))
        return Moves._make([*columns, targets, ways_back]), entities

    def _queries(
        self, frontier: Frontier, entities: Entities, follows: tuple[Ints, Ints], bounds: Bounds
    ) -> Iterator[tuple[Ints, Types | None]]:
        """The walkers of each query, sorted by entity. At hubs it names the types worth reading."""
        rows = np.argsort(frontier.entity, kind="stable")
        hubs, degrees = self._hubs_among(np.unique(frontier.entity), entities)
        at_hub = member(frontier.entity[rows], hubs)
        yield from ((chunk, None) for chunk in self._parts(rows[~at_hub]))
        alike: dict[Types, list[Ints]] = defaultdict(list)
        for number, hub in enumerate(hubs):
            here, own = np.flatnonzero(frontier.entity == hub), degrees[[number]]
            steps = own.indices[own.data <= bounds.fan_out]
            wanted = np.concatenate(_following(follows, np.unique(frontier.type[here])))
            if len(steps := steps if ANY in wanted else steps[member(steps, wanted)]):
                alike[self._types(steps)].append(here)
        for types, walkers in alike.items():
            yield from ((chunk, types) for chunk in chunks(np.hstack(walkers), WALKERS_A_QUERY))

    def _hubs_among(self, codes: Ints, entities: Entities) -> tuple[Ints, Sparse]:
        """With their degrees."""
        edges = entities.degrees(codes).sum(axis=1)
        uncounted = self._parts(entities.ids(codes[edges == 0]))
        found = list(chain(*self._each(lambda ids: count_edges(self._db, ids, HUB), uncounted)))
        hubs = np.union1d(codes[edges > HUB], entities.codes(np.array(found, object)))
        return hubs, self._degrees(entities.ids(hubs))

    def _types(self, steps: Ints) -> Types:
        relations, mention = self.view.vocabulary.relations, self._db.schema.mention
        types: tuple[set[str], set[str]] = (set(), set())
        for step in steps.tolist():
            types[step & 1].add(relations[step // 2] if step // 2 < len(relations) else mention)
        return tuple(sorted(types[0])), tuple(sorted(types[1]))

    def _step(
        self,
        frontier: Frontier,
        entities: Entities,
        follows: tuple[Ints, Ints],
        bounds: Bounds,
        query: tuple[Ints, Types | None],
    ) -> pa.Table:
        rows, only = query
        types, local_type = np.unique(frontier.type[rows], return_inverse=True)
        columns = (rows, local_type, frontier.probability[rows], frontier.random[rows])
        walkers = list(zip(*(column.tolist() for column in columns), strict=True))
        codes, first = np.unique(frontier.entity[rows], return_index=True)
        spans = zip(first.tolist(), [*first[1:].tolist(), len(rows)], strict=True)
        nodes = [
            {"id": id, "walkers": walkers[a:b], "hidden": self._hidden.get(id, {})}
            for id, (a, b) in zip(entities.ids(codes), spans, strict=True)
        ]
        keys = [dict.fromkeys(map(str, x.tolist()), True) for x in _following(follows, types)]
        batch = {"nodes": nodes, "follows": [None if str(ANY) in key else key for key in keys]}
        found = self._db.read(
            "walk_step",
            only,
            batch=batch,
            walks=bounds.walks,
            fan_out=bounds.fan_out,
            **self._vocabulary,
        )
        return pa.table({name: [column] for name, column in dict(found).items()}, _MOVES)


def _following(follows: tuple[Ints, Ints], types: Ints) -> list[Ints]:
    return [follows[1][follows[0][type] : follows[0][type + 1]] for type in types]
