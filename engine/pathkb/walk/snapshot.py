"""Walks on a compact copy of the graph."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from pathkb.arrays import spans
from pathkb.graph.catalogue import Catalogue
from pathkb.graph.coded import Graph
from pathkb.graph.view import View, as_queries
from pathkb.typing import Ids, Ints, Sparse
from pathkb.walk import kernels
from pathkb.walk.adjacency import Adjacency
from pathkb.walk.entities import Entities
from pathkb.walk.paths import Bounds
from pathkb.walk.walker import Frontier, Moves, Walker


class SnapshotWalker(Walker):
    """Walkers of different views share the adjacency. Each has only its own degrees."""

    name = "snapshot"

    def __init__(self, graph: Graph, view: View) -> None:
        self._adjacency, self.view = Adjacency.of(graph, view.vocabulary), view

    def __getstate__(self) -> dict[str, Any]:
        """A copy works out the rest when it needs it."""
        return {"_adjacency": self._adjacency, "view": self.view}

    def _show(self, view: View) -> None:
        self.view = view

    @property
    def entities(self) -> Entities:
        return self._visible[0]

    @cached_property
    def _visible(self) -> tuple[Entities, Ints]:
        """With the exits that the view hides."""
        adjacency, hidden = self._adjacency, as_queries(self.view.hidden, self.view.vocabulary)
        source, target = (adjacency.entities.codes(hidden[end]) for end in ("source", "target"))
        gone = adjacency.find(source, hidden["step"].to_numpy(), target)
        degree = np.diff(adjacency.first_exit)
        np.subtract.at(degree, np.searchsorted(adjacency.first_exit, gone, "right") - 1, 1)
        shape = (len(adjacency.entities), self.view.vocabulary.size)
        degrees = sparse.csr_array((degree, adjacency.step, adjacency.first_slot), shape)
        return Entities(adjacency.entities, degrees), gone

    def all_degrees(self, entities: Catalogue) -> Iterator[tuple[Ints, Sparse]]:
        assert entities is self._adjacency.entities
        for span in spans(len(entities)):
            codes = np.arange(span.start, span.stop, dtype=np.int32)
            yield codes, self.entities.degrees(codes)

    def degree(self, codes: Ints, steps: Ints, entities: Entities) -> Ints:
        slots = self._adjacency.slots(codes, steps)
        return np.where(slots >= 0, entities.stored_degrees.data[slots], 0)

    def _degrees(self, ids: Ids) -> Sparse:
        return sparse.csr_array((len(ids), self.view.vocabulary.size), dtype=np.int32)

    def _move(
        self,
        frontier: Frontier,
        entities: Entities,
        follows: tuple[Ints, Ints],
        bounds: Bounds,
        counted: bool = True,
    ) -> tuple[Moves, Entities]:
        adjacency, (visible, gone) = self._adjacency, self._visible
        moves = kernels.move(
            tuple(frontier),
            follows,
            (adjacency.first_slot, adjacency.step, visible.stored_degrees.data),
            (adjacency.first_exit, adjacency.neighbour, adjacency.back, gone),
            self.view.vocabulary.size,
            bounds.walks,
            bounds.fan_out,
        )
        return Moves(*moves), entities
