"""The first stage: a query's candidates, scored by their paths and by their vectors."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import torch

from pathkb.arrays import best_within, member, offsets, pair_key
from pathkb.compiled import compiled
from pathkb.dataset.manifest import Manifest
from pathkb.graph.catalogue import Catalogue
from pathkb.models.default.path_rnn import PRESENCE, PathRNN, degree_features, distinct_types
from pathkb.models.default.vectors import EntityVectors
from pathkb.parallel import Shared
from pathkb.typing import Array, Floats, Ids, Ints, Sparse
from pathkb.walk.entities import Entities
from pathkb.walk.paths import Pairs, Paths
from pathkb.walk.trie import ANY
from pathkb.walk.walker import Walker

TOP = 100  # go on to the ranker
NEAREST = POPULAR = 50  # the best by vector and by prior are candidates even with no path
WELL_CONNECTED = 50_000  # entities that may be popular for a relation that they never answer
_NOTHING = (np.empty(0, int), np.empty(0, object))


class Tally(NamedTuple):
    """Of each candidate's paths."""

    total: Floats
    short: Floats  # the part from paths of up to two steps
    largest: Floats
    types: Floats
    joined: Floats  # whether one is a single edge


@dataclass(frozen=True, eq=False)
class Pool:
    paths: Paths
    share: Floats  # for each row of `paths`
    entities: Entities
    pairs: Pairs  # the candidates; the arrays below have an entry for each
    rival: Array  # whether it competes: not if it is known, or is here only because it was asked
    tally: Tally
    prior: Floats
    by_paths: Floats
    by_vectors: Floats
    vector: Ints  # its row among the entity vectors
    asked: Ints  # the candidates that were asked about

    def log_sum(self, score: Floats) -> Floats:
        """For each query, the log of the sum of exp(score) over its rivals, or 0 if it has none."""
        starts = offsets(np.bincount(self.pairs.query))[:-1]
        score = np.where(self.rival, score, -np.inf)
        best = np.nan_to_num(np.maximum.reduceat(score, starts), neginf=0)
        total = np.add.reduceat(np.exp(score - best[self.pairs.query]), starts)
        return np.asarray(best + np.log(np.maximum(total, 1)))

    @cached_property
    def base(self) -> Floats:
        return self.by_paths + self.by_vectors

    @cached_property
    def top(self) -> Ints:
        """[queries, TOP] candidates, padded with -1."""
        return best_within(self.pairs.query, np.where(self.rival, self.base, -np.inf), TOP)


@dataclass(frozen=True, eq=False)
class Pooler(Shared):
    manifest: Manifest
    network: PathRNN
    vectors: EntityVectors
    popular: Ids  # [trees, POPULAR]
    shape: Floats  # [trees, 3]: the logs of the step's facts, and of their mean for each end

    @classmethod
    def on(
        cls,
        walker: Walker,
        entities: Catalogue,
        manifest: Manifest,
        network: PathRNN,
        vectors: EntityVectors,
    ) -> Self:
        """With what it needs to know of this graph as a whole."""
        steps, size = network.trie.predicted, manifest.vocabulary.size
        best: list[tuple[Ints, Floats]] = [(np.empty(0, np.int32), np.empty(0))] * len(steps)
        facts, holders = np.zeros((2, size))
        for codes, degrees in walker.all_degrees(entities):
            for tree, (rows, prior) in enumerate(_priors(network, degrees, len(entities))):
                rivals, prior = (
                    np.append(best[tree][0], codes[rows]),
                    np.append(best[tree][1], prior),
                )
                order = np.lexsort((rivals, -prior))[:POPULAR]
                best[tree] = rivals[order], prior[order]
            facts += np.bincount(degrees.indices, degrees.data, size)
            holders += np.bincount(degrees.indices, minlength=size)
        sizes = np.log1p([facts[steps], holders[steps], holders[steps ^ 1]])
        popular = entities.ids(np.array([codes for codes, _ in best]))
        return cls(
            manifest, network, vectors, popular, np.vstack([sizes[0], sizes[0] - sizes[1:]]).T
        )

    def pool(
        self, walker: Walker, step: int, sources: Ids, asked: tuple[Ints, Ids] = _NOTHING
    ) -> Pool:
        """`asked` has queries, and a target for each."""
        trie, steps = self.network.trie, np.full(len(sources), step)
        tree = int(trie.tree(step))
        bounds, seed = self.manifest.bounds, self.manifest.seed
        paths, known, entities = walker.candidates(sources, steps, bounds, seed, trie)
        source_vector = self.vectors.rows(entities.hashes(paths.target[: len(sources)]))
        # In a large graph most sources have no vector, and share a last row of zeros.
        row = np.where(source_vector >= 0, np.cumsum(source_vector >= 0) - 1, -1)
        affinity = self.vectors.scores(step, source_vector[row >= 0])
        query, ids = self._unwalked(tree, row, affinity, known, entities)
        codes, entities = walker.locate(np.concatenate([ids, asked[1]]), entities)
        keys = pair_key(np.concatenate([query, asked[0]]), codes)
        pairs = paths.pairs(keys[: len(ids)], known, keys[len(ids) :])

        place, targets = pd.factorize(pairs.target)
        degrees = entities.degrees(targets)
        prior = (degree_features(degrees) @ self.network.prior[tree].numpy())[place]
        vector = self.vectors.rows(entities.hashes(targets))[place]
        rival = np.zeros(len(place), bool)
        rival[pairs.owner] = rival[pairs.others[0]] = True
        rival[pairs.others[1]] = False
        exists = np.diff(degrees.indptr) > 0  # the model may know entities that this graph lacks
        rival &= (exists & walker.view.admits(step, entities.ids, targets))[place]
        share, tally = self._tally(paths, pairs)
        scores = (prior, tally.total + prior, affinity[row[pairs.query], vector])
        return Pool(paths, share, entities, pairs, rival, tally, *scores, vector, pairs.others[2])

    def _unwalked(
        self, tree: int, row: Ints, affinity: Floats, known: Ints, entities: Entities
    ) -> tuple[Ints, Ids]:
        """Queries, and for each a candidate that needs no path."""
        having, popular = np.flatnonzero(row >= 0), self.popular[tree]
        unknown = affinity.copy()
        unknown[row[known >> 32], self.vectors.rows(entities.hashes(known & 0xFFFFFFFF))] = -np.inf
        count = min(NEAREST, len(self.vectors.ids))
        nearest = torch.from_numpy(unknown)[:-1, :-1].topk(count).indices.numpy()
        queries = np.arange(len(row))
        return (
            np.concatenate([having.repeat(count), queries.repeat(len(popular))]),
            np.concatenate([self.vectors.ids[nearest.ravel()], np.tile(popular, len(queries))]),
        )

    def _tally(self, paths: Paths, pairs: Pairs) -> tuple[Floats, Tally]:
        opened = np.flatnonzero(paths.trie.step[paths.type] == ANY)
        number, keys = distinct_types(paths.type, opened, paths.step[opened])
        types = (self.network.weights(keys), paths.trie.length[keys >> 32])
        mass = (paths.probability, paths.backward)
        share, sums = _sum_shares(number, types, mass, pairs.owner, len(pairs.query))
        return share, Tally(*sums.T)


def _priors(network: PathRNN, degrees: Sparse, entities: int) -> Iterator[tuple[Ints, Floats]]:
    """For each tree, the rows that may be popular, and their priors: the best connected, and those
    that answer it already."""
    most = -(-WELL_CONNECTED * degrees.shape[0] // entities)
    hubs = np.argsort(-degrees.sum(axis=1), kind="stable")[:most]
    prior, x = network.prior.numpy(), degree_features(degrees)
    of_hubs, answering = x[hubs], degrees[:, network.trie.predicted ^ 1].tocsc()
    for tree, rows in enumerate(np.split(answering.indices, answering.indptr[1:-1])):
        rows = rows[~member(rows, hubs)]
        yield np.append(hubs, rows), np.append(of_hubs @ prior[tree], x[rows] @ prior[tree])


@compiled
def _sum_shares(
    number: Array, types: tuple[Array, ...], mass: tuple[Array, ...], owner: Array, pairs: int
) -> tuple[Array, Array]:
    weights, length = types
    forward, backward = mass
    share, sums = np.empty(len(owner), np.float32), np.zeros((pairs, 5), np.float32)
    for row in range(len(owner)):
        t, pair = number[row], owner[row]
        value = weights[t, 0] * np.sqrt(forward[row]) + weights[t, 1] * np.sqrt(backward[row])
        share[row] = value = value + weights[t, 2] * np.float32(PRESENCE)
        sums[pair, 0] += value
        if length[t] <= 2:
            sums[pair, 1] += value
        sums[pair, 2] = max(sums[pair, 2], value)
        sums[pair, 3] += 1
        if length[t] == 1:
            sums[pair, 4] = 1
    return share, sums
