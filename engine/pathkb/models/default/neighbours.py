"""Neighbour rules: "what has this edge to that entity, also has this answer".

A rule's confidence is counted on the graph as it is walked, so the model stores none.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pathkb.arrays import offsets, pair_key
from pathkb.compiled import compiled
from pathkb.models.scorer import NeighbourRule
from pathkb.typing import Array, Floats, Ints
from pathkb.walk.entities import Entities
from pathkb.walk.paths import Bounds
from pathkb.walk.trie import ANY
from pathkb.walk.walker import Moves, Walker

SMOOTHING = 5  # holders that are taken to lack the answer
MEMBERS, EDGES = 1_024, 64  # sampled: of those that have an answer, and of each of their steps


class Rules(NamedTuple):
    """The first three are [pairs, 2]: for the edges of the source, and of the target."""

    best: Floats  # confidence
    squares: Floats  # the sum over all rules
    edge: Ints  # the best rule's `pair_key` of step and neighbour
    entities: Entities

    def strongest(self, pair: int) -> NeighbourRule | None:
        side = int(self.best[pair].argmax())
        step, neighbour = divmod(int(self.edge[pair, side]), 2**32)
        confidence = float(self.best[pair, side])
        (id,) = self.entities.ids(np.array([neighbour]))
        return NeighbourRule(bool(side), step, id, confidence) if confidence else None


class _Side(NamedTuple):
    """The rules from one end of the pairs. An answer's *members* are the entities that have it."""

    answer: Ints  # each pair's, as a number
    first_member: Ints  # of each answer
    members: Ints
    scale: Floats  # the members that each sampled one stands for


def neighbour_rules(
    walker: Walker, entities: Entities, step: int, ends: tuple[Ints, Ints], fan_out: int, seed: int
) -> Rules:
    """Only an edge that an end shares with a member counts. So the many entities on the targets'
    side are asked only for the steps that the few on the sources' side have."""
    sides, bounds = [], Bounds(1, MEMBERS, fan_out)
    for answers, back in ((ends[1], step ^ 1), (ends[0], step)):
        answer, distinct = pd.factorize(answers)
        moves, entities = walker.exits(distinct, np.array([back]), bounds, seed, entities)
        scale = np.zeros(len(distinct))
        scale[moves.walker] = moves.degree / moves.taken
        first, places = _by_walker(moves, len(distinct))
        sides.append(_Side(answer, first, moves.targets[places], scale))
    of_source, of_target = sides
    answered = of_target.scale[of_target.answer] > 0
    near, few = pd.factorize(np.append(ends[0], of_target.members))
    far, many = pd.factorize(np.append(of_source.members, ends[1][answered]))
    first, edge, keys, holders, entities = _edges(walker, entities, few, many, fan_out, seed)

    sources, answers = np.split(near, [len(answered)])
    members, asked = np.split(far + len(few), [len(of_source.members)])
    targets = np.full(len(answered), len(few) + len(many))  # one more entity, with no edge
    targets[answered] = asked
    edges = (np.append(first, first[-1]), edge, holders)
    found = [
        _count(asker, np.argsort(side.answer), tuple(side._replace(members=local)), edges)
        for asker, side, local in ((sources, of_source, members), (targets, of_target, answers))
    ]
    best, squares, number = (np.stack(sides, axis=1) for sides in zip(*found, strict=True))
    return Rules(best, squares, np.append(keys, 0)[number], entities)


def _edges(
    walker: Walker, entities: Entities, few: Ints, many: Ints, fan_out: int, seed: int
) -> tuple[Ints, Ints, Ints, Ints, Entities]:
    """For the few and then the many: where each one's edges begin, and their numbers. For each
    number: its `pair_key` of step and neighbour, and its holders if both groups have it."""
    bounds, steps, firsts, keys = Bounds(1, EDGES, fan_out), np.array([ANY]), [], []
    for codes in (few, many):
        moves, entities = walker.exits(codes, steps, bounds, seed, entities)
        first, places = _by_walker(moves, len(codes))
        firsts.append(first)
        keys.append(pair_key(moves.step.repeat(moves.taken), moves.targets[places]))
        steps = np.unique(moves.step) if len(moves.step) else steps
    edge, distinct = pd.factorize(np.concatenate(keys))
    ours, theirs = np.split(edge, [len(keys[0])])
    shared = np.flatnonzero(np.bincount(theirs[theirs <= ours.max(initial=-1)]))
    holders = np.zeros(len(distinct), np.int32)
    step, neighbour = np.divmod(distinct[shared], 2**32)
    holders[shared] = np.maximum(1, walker.degree(neighbour, step ^ 1, entities))
    return np.append(firsts[0], firsts[1][1:] + len(ours)), edge, distinct, holders, entities


def _by_walker(moves: Moves, walkers: int) -> tuple[Ints, Ints]:
    """The places of the exits in `moves.targets`, by walker; and where each walker's begin."""
    starts = offsets(moves.taken)
    places = np.arange(starts[-1]) + np.repeat(moves.start - starts[:-1], moves.taken)
    return offsets(np.bincount(moves.walker, moves.taken, walkers).astype(np.int64)), places


@compiled
def _count(
    asker: Array, order: Array, side: tuple[Array, ...], edges: tuple[Array, ...]
) -> tuple[Array, Array, Array]:
    """`order` sorts the pairs by answer."""
    answer, first_member, member, scale = side
    first_edge, edge, holders = edges
    distinct = len(holders)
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
                others = holders[edge[e]] - 1
                confidence = min(hits[edge[e]] * scale[current], others) / (others + SMOOTHING)
                squares += confidence**2
                if confidence > best:
                    best, best_edge[pair] = confidence, edge[e]
        found[pair, 0], found[pair, 1] = best, squares
    return found[:, 0], found[:, 1], best_edge
