"""Relation vectors from the matrix of entity pairs x (relations and phrases), by the ranking loss
of Riedel et al. (2013): a pair that has a relation should score above a pair drawn at random."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from pathkb.arrays import mix
from pathkb.compiled import compiled
from pathkb.graph.edges import column_hash, pair_hash
from pathkb.graph.view import Vocabulary
from pathkb.typing import Array, Edges, Floats, Ints

MOST_EDGES = 1_000_000  # of a larger graph, the edges of a sample of its pairs
EPOCHS, RATE, L2 = 20, 0.05, 0.01
SCALE = 0.6  # of a vector's components
CLUSTERS = 25


def random_vectors(steps: int, dimension: int, seed: int) -> Floats:
    """The last row is for any step that the vocabulary lacks."""
    vectors = SCALE * np.random.default_rng(seed).standard_normal((steps + 1, dimension), "f")
    vectors[-1] = 0
    return vectors


def pretrain(edges: Iterable[Edges], vocabulary: Vocabulary, dimension: int, seed: int) -> Floats:
    """A vector for each step. A pair the other way round is a row of its own, with the inverse."""
    pair, step = _cells(edges, vocabulary)
    random = np.random.default_rng(seed)
    vectors = random_vectors(vocabulary.size, dimension, seed)
    if len(pair):
        learned = vectors / 10
        pairs = 0.03 * random.standard_normal((pair.max() + 1, dimension), "f")
        for _ in range(EPOCHS):
            order = random.permutation(len(pair))
            other = random.integers(len(pairs), size=len(pair))
            _descend(pairs, learned, pair[order], step[order], other)
        seen = np.unique(step)
        vectors[seen] = SCALE * learned[seen] / np.sqrt(np.mean(learned[seen] ** 2))
    return vectors


def phrase_clusters(vectors: Floats, vocabulary: Vocabulary, seed: int) -> Ints:
    """For each step, the step that stands for its cluster. Relations stand for themselves."""
    from sklearn.cluster import KMeans  # slow to import, and only for training

    renamed, first = np.arange(vocabulary.size + 1), 2 * len(vocabulary.relations)
    phrases = vectors[first:-1:2]
    if len(phrases) > CLUSTERS:
        directions = phrases / np.linalg.norm(phrases, axis=1, keepdims=True)
        cluster = KMeans(CLUSTERS, random_state=seed % 2**32).fit_predict(directions)
        renamed[first:-1] = first + (2 * cluster[:, None] + [0, 1]).ravel()
    return renamed


def _cells(edges: Iterable[Edges], vocabulary: Vocabulary) -> tuple[Ints, Ints]:
    kept = pd.DataFrame()
    for chunk in edges:
        ends = {end: column_hash(chunk[end]) for end in ("head", "tail")}
        new = pd.DataFrame({"pair": pair_hash(chunk), **ends, "step": vocabulary.steps(chunk)})
        kept = pd.concat([kept, new[new["step"] >= 0]])
        kept = kept.sort_values(list(kept.columns)).head(MOST_EDGES)
    head, tail, step = (kept[name].to_numpy() for name in ("head", "tail", "step"))
    return pd.factorize(np.append(mix(head, tail), mix(tail, head)))[0], np.append(step, step + 1)


@compiled
def _descend(pairs: Array, vectors: Array, pair: Array, step: Array, other: Array) -> None:
    for cell in range(len(pair)):
        has, lacks, vector = pairs[pair[cell]], pairs[other[cell]], vectors[step[cell]]
        margin = 0.0
        for i in range(len(vector)):
            margin += vector[i] * (has[i] - lacks[i])
        push, keep = np.float32(RATE / (1 + np.exp(margin))), np.float32(1 - RATE * L2)
        for i in range(len(vector)):
            difference = has[i] - lacks[i]
            has[i] = keep * has[i] + push * vector[i]
            lacks[i] = keep * lacks[i] - push * vector[i]
            vector[i] = keep * vector[i] + push * difference
