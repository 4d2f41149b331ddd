"""Walks on a compact copy of the graph in memory."""

import numpy as np
import pandas as pd
from scipy import sparse

from pathkb.arrays import member, offsets, pair_key
from pathkb.graph.survey import Graph
from pathkb.graph.view import View, as_queries
from pathkb.typing import Ids, Ints, Sparse
from pathkb.walk import kernels
from pathkb.walk.paths import Bounds, Entities
from pathkb.walk.walker import Frontier, Moves, Walker


class SnapshotWalker(Walker):
    name = "snapshot"

    def __init__(self, graph: Graph, view: View) -> None:
        head, step, tail = view.vocabulary.coded(graph.scan(), graph.entities)
        slot = np.concatenate([pair_key(head, step), pair_key(tail, step + 1)])
        neighbour = np.concatenate([tail, head])
        order = np.lexsort((neighbour, slot))  # entities are sorted, so codes order as ids do
        self._all_neighbours = neighbour[order]
        # A slot is one entity with one step. Every edge has a place in two of them.
        self._slots, slot_of = np.unique(slot, return_inverse=True)
        self._slot_of, self._back_slot_of = slot_of[order], np.roll(slot_of, len(head))[order]
        self.entities = Entities(graph.entities, None)
        self._show(view)

    def _show(self, view: View) -> None:
        visible = ~member(pair_key(self._slot_of, self._all_neighbours), self._places(view))
        degree = np.bincount(self._slot_of[visible], minlength=len(self._slots)).astype(np.int32)
        ways_back = degree[self._back_slot_of[visible]]
        slots, degree = self._slots[degree > 0], degree[degree > 0]
        position = ((slots >> 32).astype(np.int32), (slots & 0xFFFFFFFF).astype(np.int32))
        degrees = sparse.csr_array((degree, position), (len(self.entities), view.vocabulary.size))
        self.view = view
        self.entities = Entities(self.entities.ids, degrees, self.entities.hashes)
        self._exits = (offsets(degree), self._all_neighbours[visible], ways_back)

    def _places(self, view: View) -> Ints:
        hidden = as_queries(view.hidden, view.vocabulary)
        source, target = (
            self.entities.codes(hidden[end].to_numpy()) for end in ("source", "target")
        )
        slot = pd.Index(self._slots).get_indexer(pair_key(source, hidden["step"].to_numpy()))
        return pair_key(slot, target)  # negative, so matching nothing, if the snapshot lacks it

    def _degrees(self, ids: Ids) -> Sparse:
        return sparse.csr_array((len(ids), self.view.vocabulary.size), dtype=np.int32)

    def _move(
        self, frontier: Frontier, entities: Entities, follows: tuple[Ints, Ints], bounds: Bounds
    ) -> tuple[Moves, Entities]:
        moves = kernels.move(
            tuple(frontier),
            follows,
            (entities.degrees.indptr, entities.degrees.indices, entities.degrees.data),
            self._exits,
            self.view.vocabulary.size,
            bounds.walks,
            bounds.fan_out,
        )
        return Moves(*moves), entities
