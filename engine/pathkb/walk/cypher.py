"""Walks in the database, by queries/walk_step.cypher. The graph is not copied."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from pathkb.arrays import chunks, offsets
from pathkb.graph.view import View, as_queries
from pathkb.typing import Ids, Ints, Sparse
from pathkb.walk.paths import Bounds, Entities
from pathkb.walk.trie import ANY
from pathkb.walk.walker import Frontier, Moves, Walker
from pathkb_cypher.database import Database

WALKERS_A_QUERY = 20_000  # bounds the memory of one transaction
HUB = 10_000  # edges; reading more than this takes longer than planning a query
CACHED_DEGREES = 200_000  # entities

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

    def __init__(self, db: Database, view: View) -> None:
        self._db = db
        relations, phrases = view.vocabulary.relations, view.vocabulary.phrases
        self._vocabulary = {
            "relations": {name: n for n, name in enumerate(relations) if name not in view.excluded},
            "phrases": {name: number for number, name in enumerate(phrases, len(relations))},
        }
        self._stored_degrees: dict[str, tuple[list[int], list[int]]] = {}  # with nothing hidden
        nobody = sparse.csr_array((0, view.vocabulary.size), dtype=np.int32)
        self.entities = Entities(np.empty(0, object), nobody)
        self._show(view)

    def _show(self, view: View) -> None:
        self.view = view
        self._hidden: dict[str, dict[str, list[int]]] = {}
        for source, step, target in as_queries(view.hidden, view.vocabulary).to_numpy().tolist():
            self._hidden.setdefault(source, defaultdict(list))[target].append(step)

    def _degrees(self, ids: Ids) -> Sparse:
        rows = {id: self._stored_degrees.get(id) for id in ids}
        unknown = np.array([id for id, row in rows.items() if row is None], object)
        if len(self._stored_degrees) > CACHED_DEGREES:
            self._stored_degrees.clear()
        for chunk in chunks(unknown, WALKERS_A_QUERY):
            found = self._db.read("degrees", ids=chunk.tolist(), **self._vocabulary)
            for id, steps, degrees in zip(*found, strict=True):
                rows[id] = self._stored_degrees[id] = (steps, degrees)
        stored = [row or ([], []) for row in rows.values()]
        hidden = [
            Counter(chain(*self._hidden[id].values())) if id in self._hidden else {} for id in ids
        ]
        return self._matrix(stored) - self._matrix([(row.keys(), row.values()) for row in hidden])

    def _matrix(self, rows: list[Any]) -> Sparse:
        steps, counts = (np.fromiter(chain(*(row[i] for row in rows)), np.int32) for i in (0, 1))
        first = offsets(np.array([len(row[0]) for row in rows])).astype(np.int32)
        matrix = sparse.csr_array((counts, steps, first), (len(rows), self.view.vocabulary.size))
        return matrix.sorted_indices()

    def _move(
        self, frontier: Frontier, entities: Entities, follows: tuple[Ints, Ints], bounds: Bounds
    ) -> tuple[Moves, Entities]:
        found = pa.concat_tables(
            [_MOVES.empty_table()]
            + [
                self._step(rows, types, frontier, entities, follows, bounds)
                for rows, types in self._queries(frontier, entities, bounds)
            ]
        )
        rows, taken = (pc.list_flatten(found[column]) for column in ("rows", "targets"))
        step, degree = (
            np.repeat(pc.list_flatten(found[column]), pc.list_value_length(rows))
            for column in ("steps", "degrees")
        )
        walker, taken = pc.list_flatten(rows).to_numpy(), pc.list_flatten(taken)
        count = pc.list_value_length(taken).to_numpy()
        ids = pc.list_flatten(taken).combine_chunks().dictionary_encode()
        codes, entities = self.locate(ids.dictionary.to_numpy(zero_copy_only=False), entities)
        targets = codes[ids.indices.to_numpy()]
        back = np.repeat(step ^ 1, count)
        # At least 1, even if the graph has changed under the walk.
        ways_back = np.maximum(1, entities.degrees[targets, back]) if len(back) else back
        order = np.lexsort((step, walker))
        columns = (column[order] for column in (walker, step, degree, offsets(count), count))
        return Moves._make([*columns, targets, ways_back]), entities

    def _queries(
        self, frontier: Frontier, entities: Entities, bounds: Bounds
    ) -> Iterator[tuple[Ints, Types | None]]:
        """The walkers of each query, sorted by entity. A hub has its own, for its small types."""
        rows = np.argsort(frontier.entity, kind="stable")
        at_hub = entities.degrees.sum(axis=1)[frontier.entity[rows]] > HUB
        yield from ((chunk, None) for chunk in chunks(rows[~at_hub], WALKERS_A_QUERY))
        relations, mention = self.view.vocabulary.relations, self._db.schema.mention
        for hub in np.unique(frontier.entity[rows[at_hub]]):
            degrees = entities.degrees[[hub]]
            types: tuple[set[str], set[str]] = (set(), set())
            for step in degrees.indices[degrees.data <= bounds.fan_out].tolist():
                types[step & 1].add(relations[step // 2] if step // 2 < len(relations) else mention)
            if any(types):
                for chunk in chunks(np.flatnonzero(frontier.entity == hub), WALKERS_A_QUERY):
                    yield chunk, (tuple(sorted(types[0])), tuple(sorted(types[1])))

    def _step(
        self,
        rows: Ints,
        only: Types | None,
        frontier: Frontier,
        entities: Entities,
        follows: tuple[Ints, Ints],
        bounds: Bounds,
    ) -> pa.Table:
        types, local_type = np.unique(frontier.type[rows], return_inverse=True)
        next_steps = [follows[1][follows[0][type] : follows[0][type + 1]] for type in types]
        columns = (rows, local_type, frontier.probability[rows], frontier.random[rows])
        walkers = list(zip(*(column.tolist() for column in columns), strict=True))
        codes, first = np.unique(frontier.entity[rows], return_index=True)
        blocked = (entities.degrees[codes] > min(bounds.fan_out, 2**31 - 1)).tolil().rows
        spans = zip(first.tolist(), [*first[1:].tolist(), len(rows)], strict=True)
        nodes = [
            {
                "id": id,
                "walkers": walkers[a:b],
                "blocked": steps,
                "hidden": self._hidden.get(id, {}),
            }
            for id, (a, b), steps in zip(entities.ids[codes], spans, blocked, strict=True)
        ]
        keys = [dict.fromkeys(map(str, steps.tolist()), True) for steps in next_steps]
        batch = {"nodes": nodes, "follows": [None if str(ANY) in key else key for key in keys]}
        found = self._db.read(
            "walk_step", only, batch=batch, walks=bounds.walks, **self._vocabulary
        )
        return pa.table({name: [column] for name, column in dict(found).items()}, _MOVES)
