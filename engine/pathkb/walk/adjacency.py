"""Every entity's exits, in arrays that are mapped from files."""

from dataclasses import dataclass

import numpy as np

from pathkb.arrays import offsets
from pathkb.compiled import compiled
from pathkb.files import mapped
from pathkb.graph.catalogue import Catalogue
from pathkb.graph.coded import Graph
from pathkb.graph.view import Vocabulary
from pathkb.parallel import Shared
from pathkb.typing import Array, Ints
from pathkb_cypher.errors import PathkbError

MOST_EDGES = 10**9  # their exits are numbered in 32 bits


@dataclass(frozen=True, eq=False)
class Adjacency(Shared):
    """A *slot* is one entity with one step. Every edge is an *exit* of two slots."""

    entities: Catalogue
    first_slot: Ints  # of each entity
    step: Ints  # of each slot, ascending for an entity
    first_exit: Ints  # of each slot
    neighbour: Ints  # of each exit, ascending for a slot
    back: Ints  # of each exit: the slot that leads back

    @classmethod
    def of(cls, graph: Graph, vocabulary: Vocabulary) -> "Adjacency":
        if len(graph) > MOST_EDGES:
            raise PathkbError(f"A snapshot holds {MOST_EDGES:,} edges. Use --walker cypher.")
        step = graph.steps(vocabulary)
        head, tail, step = graph.head[step >= 0], graph.tail[step >= 0], step[step >= 0]
        source, target, step = (
            np.append(head, tail),
            np.append(tail, head),
            np.append(step, step + 1),
        )
        del head, tail
        order = np.arange(len(step), dtype=np.int32)
        for key in (target, step, source):
            order = _sorted_by(key, order, int(key.max(initial=0)) + 1)
        neighbour = mapped(target[order], graph.scratch)
        del target
        source, step, begins = source[order], step[order], np.ones(len(order) + 1, bool)
        begins[1:-1] = (source[1:] != source[:-1]) | (step[1:] != step[:-1])
        slots = np.bincount(source[begins[:-1]], minlength=len(graph.entities))
        source[order] = np.cumsum(begins[:-1], dtype=np.int32) - np.int32(1)  # each edge's slots
        back = mapped(np.roll(source, len(order) // 2)[order], graph.scratch)
        del source, order
        first_slot, step, first_exit = (
            mapped(array.astype(np.int32, copy=False), graph.scratch)
            for array in (offsets(slots), step[begins[:-1]], np.flatnonzero(begins))
        )
        return cls(graph.entities, first_slot, step, first_exit, neighbour, back)

    def slots(self, source: Ints, step: Ints) -> Ints:
        """-1 where there is none."""
        source = np.where(source < len(self.entities), source, -1).astype(np.int32)
        return _search(self.first_slot, self.step, source, step.astype(np.int32))

    def find(self, source: Ints, step: Ints, target: Ints) -> Ints:
        """The exits that these are, ascending. Those that are none are left out."""
        exits = _search(self.first_exit, self.neighbour, self.slots(source, step), target)
        return np.unique(exits[exits >= 0])


@compiled
def _sorted_by(key: Array, order: Array, size: int) -> Array:
    """A stable counting sort."""
    place, result = np.zeros(size + 1, np.int32), np.empty_like(order)
    for value in key:
        place[value + 1] += 1
    for value in range(size):
        place[value + 1] += place[value]
    for row in order:
        result[place[key[row]]] = row
        place[key[row]] += 1
    return result


@compiled
def _search(first: Array, values: Array, run: Array, wanted: Array) -> Array:
    """Each wanted value's place in its run of `values`. -1 if it is absent, or its run is."""
    found = np.full(len(run), -1, np.int32)
    for row in range(len(run)):
        low, high = (first[run[row]], first[run[row] + 1]) if run[row] >= 0 else (0, 0)
        while low < high:
            middle = (low + high) // 2
            if values[middle] == wanted[row]:
                found[row] = middle
                break
            low, high = (middle + 1, high) if values[middle] < wanted[row] else (low, middle)
    return found
