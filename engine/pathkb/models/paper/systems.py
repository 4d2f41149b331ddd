"""The paper's systems by name, and their training."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, Protocol

import numpy as np
import pandas as pd

from pathkb.arrays import places, uniform
from pathkb.dataset.pairs import Corpus, Examples
from pathkb.models.paper.ensemble import Ensemble
from pathkb.models.paper.pra import PRA
from pathkb.models.paper.pretrain import phrase_clusters, pretrain, random_vectors
from pathkb.models.paper.rnn import RNN, Lesson, addition, fit_rnn, random_matrix
from pathkb.parallel import map_shards
from pathkb.typing import Array, Floats, Ints
from pathkb.walk.routes import Routes
from pathkb_cypher.errors import PathkbError
from pathkb_cypher.progress import track

TEACHERS = 5  # relations that a zero-shot matrix is trained on


class Classifier(Protocol):
    def score(self, routes: Routes) -> tuple[Floats, Floats]:
        """The log odds of each pair, -inf if it has no path; and each path's share."""


@dataclass(frozen=True, eq=False)
class Random:
    seed: Ints

    def score(self, routes: Routes) -> tuple[Floats, Floats]:
        return uniform(self.seed, routes.keys), np.zeros(len(routes))


@dataclass(frozen=True, eq=False)
class Selection:
    """The path types that a system reads."""

    renamed: Ints  # what each step is read as
    seen: Array  # the hashes of the types that it was trained on, sorted
    closed: Array  # whether it ignores all others

    @classmethod
    def of(cls, routes: Routes, label: Array, renamed: Ints, most: int | None) -> "Selection":
        """With `most`, the types that the most true pairs have."""
        types = _renamed(routes, renamed).types
        if most:
            kinds, count = np.unique(types[label[routes.pair]], return_counts=True)
            types = kinds[np.argsort(-count, kind="stable")[:most]]
        return cls(renamed, np.sort(pd.unique(types)), np.array([bool(most)]))

    def has_seen(self, routes: Routes) -> Array:
        return places(self.seen, _renamed(routes, self.renamed).types) >= 0

    def apply(self, routes: Routes) -> tuple[Ints, Routes]:
        rows = np.flatnonzero(self.has_seen(routes) if self.closed else routes.pair >= 0)
        return rows, _renamed(routes.take(rows), self.renamed)


@dataclass(frozen=True, eq=False)
class System:
    """One method, trained for one relation."""

    selection: Selection
    classifier: Classifier

    def score(self, routes: Routes) -> tuple[Floats, Floats]:
        (rows, read), share = self.selection.apply(routes), np.zeros(len(routes))
        total, share[rows] = self.classifier.score(read)
        return total, share

    @classmethod
    def restore(cls, method: str, parts: dict[str, Any]) -> "System":
        """From the arrays of its fields."""
        selection, fields = Selection(**parts["selection"]), parts["classifier"]
        if "+" in method:
            models = RNN(**fields["rnn"]), PRA(**fields["pra"])
            return cls(selection, Ensemble(*models, fields["quantiles"]))
        kind = PRA if "pra" in method else Random if method == "random" else RNN
        return cls(selection, kind(**fields))


class Systems:
    """Trains several methods at once, as they share pairs, paths, vectors and models."""

    def __init__(self, corpus: Corpus, others: Corpus | None = None) -> None:
        """Zero-shot learns from the other half of the corpus's relations, and from `others`."""
        self._corpus, self._others = corpus, others
        manifest = corpus.manifest
        self._vocabulary, self._settings = manifest.vocabulary, manifest.settings
        self._seed, self._dimension = manifest.seed, manifest.settings["dimension"]
        self._unchanged = np.arange(self._vocabulary.size + 1)

    def fit(self, methods: Sequence[str]) -> dict[str, dict[str, System]]:
        """For each method and relation."""
        relations = self._corpus.manifest.relations
        if set(methods) - {"pra", "pra-b", "rnn-random", "random"}:
            self._clusters  # noqa: B018 - once, before the threads need them
        matrices = list(map_shards(self._zero_shot, [0, 1])) if "zero-shot" in methods else []

        def work(number: int) -> list[System]:
            matrix = matrices[number % 2] if matrices else np.empty(0)
            return self._fit_relation(relations[number], methods, matrix)

        fitted = list(track(map_shards(work, range(len(relations))), "Training", len(relations)))
        return {
            method: dict(zip(relations, systems, strict=True))
            for method, systems in zip(methods, zip(*fitted, strict=True), strict=True)
        }

    def _fit_relation(self, relation: str, methods: Sequence[str], shared: Floats) -> list[System]:
        examples, step = self._corpus.examples(relation), self._vocabulary.step(relation)
        lesson = cache(lambda clustered: self._lesson(examples, step, clustered))

        @cache
        def classifier(method: str) -> Classifier:
            selection, pairs = lesson(method.startswith("cluster"))
            if "+" in method:
                unseen = examples.routes.take(examples.held_out[examples.routes.pair])
                routes = selection.apply(unseen if len(unseen) else examples.routes)[1]
                rnn, pra = map(classifier, method.split("+"))
                assert isinstance(rnn, RNN) and isinstance(pra, PRA)
                return Ensemble.fit(rnn, pra, routes)
            if "pra" in method:
                trained = ~examples.held_out
                pair = (np.cumsum(trained) - 1)[pairs.routes.pair]
                routes = replace(pairs.routes, keys=pairs.routes.keys[trained], pair=pair)
                return PRA.fit(routes, pairs.label[trained], bigrams=method.endswith("-b"))
            if method == "zero-shot":
                return RNN(self._pretrained, shared, self._pretrained[step])
            return (
                Random(np.array([self._seed])) if method == "random" else self._rnn(method, pairs)
            )

        systems = [
            System(lesson(name.startswith("cluster"))[0], classifier(name)) for name in methods
        ]
        classifier.cache_clear()  # its cycle would keep the paths in memory
        lesson.cache_clear()
        return systems

    def _lesson(self, examples: Examples, step: int, clustered: bool) -> tuple[Selection, Lesson]:
        routes = examples.routes.take(~examples.held_out[examples.routes.pair])
        renamed, most = self._clusters if clustered else self._unchanged, "max_path_types"
        selection = Selection.of(routes, examples.label, renamed, self._settings[most])
        return selection, Lesson(step, selection.apply(routes)[1], examples.label)

    def _rnn(self, method: str, lesson: Lesson) -> RNN:
        d, seed = self._dimension, self._seed
        size = self._vocabulary.size
        vectors = random_vectors(size, d, seed) if method == "rnn-random" else self._pretrained
        matrix, frozen = (
            (addition(d), "matrix") if method == "add" else (random_matrix(d, seed), None)
        )
        vectors, matrix = fit_rnn([lesson], (vectors, matrix), frozen, self._settings, seed)
        return RNN(vectors, matrix, vectors[lesson.step])

    def _zero_shot(self, half: int) -> Floats:
        """The matrix for every other relation, from this one on."""
        relations = self._corpus.manifest.relations
        teachers = [(self._corpus, name) for name in relations[1 - half :: 2]]
        if self._others:
            teachers += [(self._others, name) for name in self._others.manifest.relations]
        start = (self._pretrained, random_matrix(self._dimension, self._seed))
        if half >= len(relations):
            return start[1]
        if not teachers:
            raise PathkbError("Zero-shot learns from other relations, and there is no other.")
        lessons = [
            self._lesson(corpus.examples(name), self._vocabulary.step(name), False)[1]
            for corpus, name in teachers[:TEACHERS]
        ]
        return fit_rnn(lessons, start, "vectors", self._settings, self._seed)[1]

    @cached_property
    def _pretrained(self) -> Floats:
        return pretrain(self._corpus.edges(), self._vocabulary, self._dimension, self._seed)

    @cached_property
    def _clusters(self) -> Ints:
        return phrase_clusters(self._pretrained, self._vocabulary, self._seed)


def _renamed(routes: Routes, renamed: Ints) -> Routes:
    return replace(routes, steps=np.where(routes.steps >= 0, renamed[routes.steps], -1))
