"""The first stage: a query's candidates, scored by their paths and by their vectors."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import torch

from pathkb.arrays import best_within, offsets, pair_key
from pathkb.compiled import compiled
from pathkb.dataset.manifest import Manifest
from pathkb.models.default.path_rnn import PRESENCE, PathRNN, degree_features, distinct_types
from pathkb.models.default.vectors import EntityVectors
from pathkb.typing import Array, Floats, Ids, Ints
from pathkb.walk.paths import Entities, Pairs, Paths
from pathkb.walk.trie import ANY
from pathkb.walk.walker import Walker

TOP = 100  # go on to the ranker
NEAREST = POPULAR = 50  # the best by vector and by prior are candidates even with no path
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
class Pooler:
    manifest: Manifest
    network: PathRNN
    vectors: EntityVectors
    popular: Ids  # [trees, POPULAR]
    shape: Floats  # [trees, 3]: the logs of the step's facts, and of their mean for each end

    @classmethod
    def on(
        cls, walker: Walker, ids: Ids, manifest: Manifest, network: PathRNN, vectors: EntityVectors
    ) -> Self:
        """With what it needs to know of this graph as a whole."""
        steps, trees = network.trie.predicted, len(network.trie.roots)
        best, popular = np.empty((0, trees)), np.empty((0, trees), object)
        facts, holders = np.zeros((2, manifest.vocabulary.size))
        for chunk, degrees in walker.all_degrees(ids):
            best = np.vstack([best, degree_features(degrees) @ network.prior.numpy().T])
            popular = np.vstack([popular, np.broadcast_to(chunk[:, None], (len(chunk), trees))])
            order = np.argsort(-best, axis=0, kind="stable")[:POPULAR]
            best, popular = (np.take_along_axis(x, order, axis=0) for x in (best, popular))
            facts, holders = facts + degrees.sum(axis=0), holders + (degrees > 0).sum(axis=0)
        sizes = np.log1p([facts[steps], holders[steps], holders[steps ^ 1]])
        return cls(
            manifest, network, vectors, popular.T, np.vstack([sizes[0], sizes[0] - sizes[1:]]).T
        )

    def pool(
        self, walker: Walker, step: int, sources: Ids, asked: tuple[Ints, Ids] = _NOTHING
    ) -> Pool:
        """`asked` has queries, and a target for each."""
        trie, steps = self.network.trie, np.full(len(sources), step)
        tree = int(trie.tree(step))
        paths = walker.walk(sources, self.manifest.bounds, self.manifest.seed, (trie, steps))
        known, entities = walker.answers(sources, steps, paths.entities)
        source_vector = self.vectors.rows(entities.hashes[paths.target[: len(sources)]])
        affinity = self.vectors.scores(step, source_vector)
        query, ids = self._unwalked(tree, source_vector, affinity, known, entities)
        codes, entities = walker.locate(np.concatenate([ids, asked[1]]), entities)
        keys = pair_key(np.concatenate([query, asked[0]]), codes)
        pairs = paths.pairs(keys[: len(ids)], known, keys[len(ids) :])

        place, targets = pd.factorize(pairs.target)
        degrees = entities.degrees[targets]
        prior = (degree_features(degrees) @ self.network.prior[tree].numpy())[place]
        vector = self.vectors.rows(entities.hashes[targets])[place]
        rival = np.zeros(len(place), bool)
        rival[pairs.owner] = rival[pairs.others[0]] = True
        rival[pairs.others[1]] = False
        exists = np.diff(degrees.indptr) > 0  # the model may know entities that this graph lacks
        rival &= (exists & walker.view.admits(step, entities.ids, targets))[place]
        share, tally = self._tally(paths, pairs)
        scores = (prior, tally.total + prior, affinity[pairs.query, vector])
        return Pool(paths, share, entities, pairs, rival, tally, *scores, vector, pairs.others[2])

    def _unwalked(
        self, tree: int, source_vector: Ints, affinity: Floats, known: Ints, entities: Entities
    ) -> tuple[Ints, Ids]:
        """Queries, and for each a candidate that needs no path."""
        having, popular = np.flatnonzero(source_vector >= 0), self.popular[tree]
        unknown = affinity.copy()
        unknown[known >> 32, self.vectors.rows(entities.hashes[known & 0xFFFFFFFF])] = -np.inf
        count = min(NEAREST, len(self.vectors.ids))
        nearest = torch.from_numpy(unknown)[:, :-1].topk(count).indices.numpy()[having]
        queries = np.arange(len(affinity))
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
