"""Neighbour rules: "what has this edge to that entity, also has this answer".

A rule's confidence is counted on the graph as it is walked, so the model stores none.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pathkb.arrays import offsets, pair_key
from pathkb.compiled import compiled
from pathkb.models.scorer import NeighbourRule
from pathkb.typing import Array, Floats, Ids, Ints
from pathkb.walk.paths import Bounds, Entities
from pathkb.walk.trie import ANY
from pathkb.walk.walker import Moves, Walker

SMOOTHING = 5  # holders that are taken to lack the answer
MEMBERS, EDGES = 1_024, 64  # sampled: of those that have an answer, and of each of their steps


class Rules(NamedTuple):
    """The first three are [pairs, 2]: for the edges of the source, and of the target."""

    best: Floats  # confidence
    squares: Floats  # the sum over all rules
    edge: Ints  # the best rule's `pair_key` of step and neighbour
    ids: Ids

    def strongest(self, pair: int) -> NeighbourRule | None:
        side = int(self.best[pair].argmax())
        step, neighbour = divmod(int(self.edge[pair, side]), 2**32)
        confidence = float(self.best[pair, side])
        return (
            NeighbourRule(bool(side), step, self.ids[neighbour], confidence) if confidence else None
        )


def neighbour_rules(
    walker: Walker, entities: Entities, step: int, ends: tuple[Ints, Ints], fan_out: int, seed: int
) -> Rules:
    sides = []
    for answers, back in ((ends[1], step ^ 1), (ends[0], step)):
        answer, distinct = pd.factorize(answers)
        moves, entities = walker.exits(distinct, back, Bounds(1, MEMBERS, fan_out), seed, entities)
        scale = np.zeros(len(distinct))
        scale[moves.walker] = moves.degree / moves.taken
        first, places = _by_walker(moves, len(distinct))
        sides.append((answer, first, scale, moves.targets[places]))

    parts = [*ends, sides[0][3], sides[1][3]]
    local, needed = pd.factorize(np.concatenate(parts))
    moves, entities = walker.exits(needed, ANY, Bounds(1, EDGES, fan_out), seed, entities)
    first, places = _by_walker(moves, len(needed))
    edge, distinct = pd.factorize(pair_key(moves.step.repeat(moves.taken), moves.targets[places]))
    edges = (first, edge, moves.ways_back[places].astype(np.int32))
    codes = np.split(local, np.cumsum([len(part) for part in parts])[:-1])
    found = [
        _count(asker, answer, np.argsort(answer), (first, members, scale), edges, len(distinct))
        for asker, members, (answer, first, scale, _) in zip(codes, codes[2:], sides, strict=False)
    ]
    best, squares, number = (np.stack(sides, axis=1) for sides in zip(*found, strict=True))
    return Rules(best, squares, np.append(distinct, 0)[number], entities.ids)


def _by_walker(moves: Moves, walkers: int) -> tuple[Ints, Ints]:
    """The places of the exits in `moves.targets`, by walker; and where each walker's begin."""
    starts = offsets(moves.taken)
    places = np.arange(starts[-1]) + np.repeat(moves.start - starts[:-1], moves.taken)
    return offsets(np.bincount(moves.walker, moves.taken, walkers).astype(np.int64)), places


@compiled
def _count(
    asker: Array,
    answer: Array,
    order: Array,
    members: tuple[Array, ...],
    edges: tuple[Array, ...],
    distinct: int,
) -> tuple[Array, Array, Array]:
    """An answer's members are the entities that have it. `order` sorts the pairs by answer."""
    first_member, member, scale = members
    first_edge, edge, holders = edges
    found, best_edge = np.zeros((len(asker), 2), np.float32), np.full(len(asker), -1)
    hits, counted_for = np.zeros(distinct, np.int32), np.full(distinct, -1, np.int32)
    current = -1
    for pair in order:
        if answer[pair] != current:
            current = answer[pair]
            for m in range(first_member[current], first_member[current + 1]):
                for e in range(first_edge[member[m]], first_edge[member[m] + 1]):
                    hits[edge[e]] = hits[edge[e]] * (counted_for[edge[e]] == current) + 1
                    counted_for[edge[e]] = current
        best = squares = 0.0
        for e in range(first_edge[asker[pair]], first_edge[asker[pair] + 1]):
            if counted_for[edge[e]] == current:
                others = holders[e] - 1
                confidence = min(hits[edge[e]] * scale[current], others) / (others + SMOOTHING)
                squares += confidence**2
                if confidence > best:
                    best, best_edge[pair] = confidence, edge[e]
        found[pair, 0], found[pair, 1] = best, squares
    return found[:, 0], found[:, 1], best_edge
