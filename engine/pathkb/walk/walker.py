"""The walk itself. A subclass says only where walkers go in one step."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from pathkb.arrays import mix, pair_key
from pathkb.graph.catalogue import Catalogue
from pathkb.graph.view import View
from pathkb.parallel import Shared
from pathkb.typing import Facts, Floats, Ids, Ints, Sparse
from pathkb.walk import kernels
from pathkb.walk.entities import Entities
from pathkb.walk.paths import UNBOUNDED, Bounds, Paths
from pathkb.walk.trie import ANY, Trie


class Frontier(NamedTuple):
    """The walkers about to step. Those of one query and type are consecutive."""

    entity: Ints
    type: Ints
    probability: Floats
    backward: Floats
    random: Ints


class Moves(NamedTuple):
    """A row for each walker and step that it takes, sorted by both."""

    walker: Ints
    step: Ints
    degree: Ints  # the step's exits
    start: Ints  # the exits taken are targets[start : start + taken], in the order of their ids
    taken: Ints
    targets: Ints
    ways_back: Ints  # each target's exits by the reverse step


class _Level(NamedTuple):
    """The rows of `Paths` that have one length."""

    query: Ints
    type: Ints
    target: Ints
    probability: Floats
    backward: Floats
    step: Ints
    previous: Ints


class Walker(ABC, Shared):
    name: str
    view: View

    @property
    @abstractmethod
    def entities(self) -> Entities:
        """Those that every walk's vocabulary begins with."""

    @abstractmethod
    def all_degrees(self, entities: Catalogue) -> Iterator[tuple[Ints, Sparse]]:
        """The codes and degrees of the entities of the graph that it walks, in chunks."""

    @abstractmethod
    def degree(self, codes: Ints, steps: Ints, entities: Entities) -> Ints:
        """Each entity's exits by its own step."""

    @abstractmethod
    def _show(self, view: View) -> None:
        """Walk this view from now on. Its vocabulary is the one that the walker was made with."""

    @abstractmethod
    def _degrees(self, ids: Ids) -> Sparse:
        """Of entities that are not among `self.entities`."""

    @abstractmethod
    def _move(
        self,
        frontier: Frontier,
        entities: Entities,
        follows: tuple[Ints, Ints],
        bounds: Bounds,
        counted: bool = True,
    ) -> tuple[Moves, Entities]:
        """Take every step that follows a walker's type and is within the fan-out bound.

        Of d exits sorted by id, a walker takes n = min(d, ceil(probability * walks)): those at
        (i * d + random % d) // n. So each is as likely, and all are taken when n = d.
        """

    def hiding(self, facts: Facts) -> Self:
        """Another walker, to which these facts are hidden as well."""
        other = copy.copy(self)
        other._show(self.view.hiding(facts))
        return other

    def locate(self, ids: Ids, entities: Entities | None = None) -> tuple[Ints, Entities]:
        """The codes of these ids, in a vocabulary that extends `entities`."""
        entities = entities or self.entities
        codes = entities.codes(ids)
        if (absent := codes < 0).any():
            numbers, new = pd.factorize(ids[absent])
            codes[absent] = len(entities) + numbers
            entities = entities.extended(new, self._degrees(new))
        return codes, entities

    def walk(
        self,
        sources: Ids,
        bounds: Bounds,
        seed: int,
        guide: tuple[Trie, Ints] | None = None,
        entities: Entities | None = None,
    ) -> Paths:
        """The paths from each source. They depend on the seed, but not on the other sources.

        `guide` is a trie, and for each source the predicted step whose tree it follows.
        With none, every path type is walked.
        """
        codes, entities = self.locate(sources, entities)
        trie, predicted = guide or (Trie.of({0: []}), np.zeros(len(sources), np.int32))
        levels = [_start(codes, trie.roots[trie.tree(predicted)])]
        chance = mix(seed, entities.hashes(codes))
        for length in range(bounds.length):
            last = levels[-1]
            follows = trie.follows if guide else _any_step(trie)
            rows: Ints = np.flatnonzero((np.diff(follows[0]) > 0)[last.type])
            if not len(rows):
                break
            luck = mix(chance[last.query[rows]], entities.hashes(last.target[rows]), length)
            rows, frontier = _frontier(last, rows, luck, bounds.frontier, by_type=bool(guide))
            moves, entities = self._move(frontier, entities, follows, bounds)
            walker, step, size, *reached, via = kernels.merge(
                pair_key(last.query[rows], frontier.type),
                (frontier.probability, frontier.backward),
                tuple(moves),
                len(entities),
                self.view.vocabulary.size,
            )
            parents = frontier.type[walker]
            trie, types = (trie, trie.child(parents, step)) if guide else trie.grown(parents, step)
            query, types, step = (x.repeat(size) for x in (last.query[rows[walker]], types, step))
            previous = (rows + sum(len(level.query) for level in levels[:-1])).astype(np.int32)
            levels.append(_Level._make([query, types, *reached, step, previous[via]]))
        return Paths(entities, trie, *map(np.concatenate, zip(*levels, strict=True)))

    def candidates(
        self, sources: Ids, steps: Ints, bounds: Bounds, seed: int, trie: Trie
    ) -> tuple[Paths, Ints, Entities]:
        """The paths along each step's tree, and the `answers` that are known already."""
        paths = self.walk(sources, bounds, seed, (trie, steps))
        return paths, *self.answers(sources, steps, paths.entities)

    def answers(self, sources: Ids, steps: Ints, entities: Entities) -> tuple[Ints, Entities]:
        """The `pair_key` of each query with each answer that the view has for it."""
        trie = Trie.of({step: [(step,)] for step in np.unique(steps).tolist()})
        exact = Bounds(1, UNBOUNDED, UNBOUNDED, UNBOUNDED)
        paths = self.walk(sources, exact, 0, (trie, steps), entities)
        return pair_key(paths.query, paths.target)[len(sources) :], paths.entities

    def exits(
        self, codes: Ints, steps: Ints, bounds: Bounds, seed: int, entities: Entities
    ) -> tuple[Moves, Entities]:
        """Where these entities lead by the steps, or by ANY, as far as the bounds allow.

        What they reach may go uncounted, with no `ways_back` and no degrees. `degree` has those.
        """
        random = (mix(seed, entities.hashes(codes)) >> np.uint64(33)).astype(np.int64)
        certain, root = np.ones(len(codes), np.float32), np.zeros(len(codes), np.int32)
        frontier = Frontier(codes.astype(np.int32), root, certain, certain, random)
        follows = (np.array([0, len(steps)]), steps.astype(np.int32))
        return self._move(frontier, entities, follows, bounds, counted=False)


def _start(sources: Ints, roots: Ints) -> _Level:
    query = np.arange(len(sources), dtype=np.int32)
    certain, none = np.ones(len(sources), np.float32), np.full(len(sources), -1, np.int32)
    return _Level(query, roots.astype(np.int32), sources, certain, certain, none, none)


def _any_step(trie: Trie) -> tuple[Ints, Ints]:
    return np.arange(len(trie) + 1), np.full(len(trie), ANY, np.int32)


def _frontier(
    level: _Level, rows: Ints, luck: Ints, limit: int, by_type: bool
) -> tuple[Ints, Frontier]:
    """Those of the rows that go on: at most `limit` for each query, or for each of its types."""
    random = (luck >> np.uint64(33)).astype(np.int64)
    group = pair_key(level.query[rows], level.type[rows] * np.int32(by_type))
    mass = (level.probability[rows], level.backward[rows])
    kept, forward, backward = kernels.resample(group, mass, random, limit)
    rows = rows[kept]
    return rows, Frontier(level.target[rows], level.type[rows], forward, backward, random[kept])
