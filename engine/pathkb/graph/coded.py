"""A whole graph as arrays of numbers, mapped from files."""

import json
import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.lib import format as npy

from pathkb.arrays import member, mix, pair_key, spans, text_hash
from pathkb.files import mapped
from pathkb.graph.catalogue import Catalogue
from pathkb.graph.edges import NO_FACTS, among, concat
from pathkb.graph.view import Vocabulary
from pathkb.parallel import Shared
from pathkb.typing import Array, Edges, Facts, Ints

Label = tuple[bool, str]  # whether it is a phrase, and its text

_ARRAYS = ("starts", "letters", "hashes", "head", "label", "tail")


@dataclass(frozen=True, eq=False)
class Graph(Shared):
    """A graph as it would be without its `hidden` facts: nothing else here depends on them."""

    entities: Catalogue  # those with an edge
    head: Ints
    label: Ints  # an edge's place among the relations, and then the phrases
    tail: Ints
    relations: Counter[str]  # sorted, each with its number of edges
    phrases: Counter[str]
    scratch: Path | None = None  # the folder for arrays that are made from it
    hidden: Facts = field(default_factory=lambda: NO_FACTS)

    @classmethod
    def of(cls, tables: Iterable[Edges], scratch: Path | None = None) -> "Graph":
        edges = pd.concat(tables)
        ends, ids = pd.factorize(pd.concat([edges["head"], edges["tail"]]))
        name, names = pd.factorize(edges["relation"])
        labels = [(text, name) for name in names for text in (False, True)]
        head, tail = np.split(ends, 2)
        label = 2 * name + edges["text"].to_numpy(bool)
        return cls.of_codes(pa.table({"id": ids})[0], labels, (head, label, tail), scratch)

    @classmethod
    def of_codes(
        cls,
        ids: pa.ChunkedArray,
        labels: Sequence[Label],
        edges: tuple[Ints, Ints, Ints],
        scratch: Path | None,
    ) -> "Graph":
        """Distinct edges, as places among `ids` and `labels`, which may be unsorted or unused."""
        head, label, tail = edges
        used = np.zeros(len(ids), bool)
        used[head] = used[tail] = True
        whole = ids.cast(pa.large_string()).combine_chunks()
        order = pc.sort_indices(whole).to_numpy()
        order = order[used[order]]
        entities = Catalogue.of(whole.take(order), scratch)
        code = _places(order, len(ids))

        counts = np.bincount(label, minlength=len(labels)).tolist()
        kept = sorted(np.flatnonzero(counts).tolist(), key=labels.__getitem__)
        relations, phrases = (
            Counter({labels[n][1]: counts[n] for n in kept if labels[n][0] == text})
            for text in (False, True)
        )
        renamed = ((code, head), (_places(np.array(kept, int), len(labels)), label), (code, tail))
        head, label, tail = (mapped(new[old], scratch) for new, old in renamed)
        return cls(entities, head, label, tail, relations, phrases, scratch)

    def save(self, folder: Path) -> None:
        for name in _ARRAYS:
            array = (vars(self) | vars(self.entities))[name]
            with (folder / f"{name}.npy").open("wb") as file:  # np.save can miss a full disk
                npy.write_array_header_1_0(file, npy.header_data_from_array_1_0(array))
                file.write(array.data)
        (folder / "labels.json").write_text(json.dumps([self.relations, self.phrases]))

    @classmethod
    def open(cls, folder: Path, scratch: Path) -> "Graph":
        *ids, head, label, tail = (np.asarray(np.load(folder / f"{x}.npy", "c")) for x in _ARRAYS)
        relations, phrases = map(Counter[str], json.loads((folder / "labels.json").read_text()))
        return cls(Catalogue(*ids), head, label, tail, relations, phrases, scratch)

    def __len__(self) -> int:
        return len(self.head)

    @cached_property
    def fingerprint(self) -> str:
        """As `edges.fingerprint` gives it."""
        hashes, names, total = self.entities.hashes, text_hash(self._names), 0
        for span in spans(len(self), 2**16):
            label = self.label[span]
            facts = mix(hashes[self.head[span]], names[label], hashes[self.tail[span]])
            total += int(mix(facts, label >= len(self.relations)).sum())
        return f"{total % 2**64:016x}"

    @property
    def vocabulary(self) -> Vocabulary:
        # The paper keeps phrases seen 50 times in 12 million mentions; this scales that down.
        often = max(2, math.sqrt(self.phrases.total()) / 70)
        phrases = (phrase for phrase, count in self.phrases.items() if count >= often)
        return Vocabulary(tuple(self.relations), tuple(phrases))

    @property
    def mean_degree(self) -> float:
        return 2 * len(self) / len(self.entities)

    def steps(self, vocabulary: Vocabulary) -> Ints:
        """The step along each edge, or a negative number if the vocabulary lacks it."""
        text = np.arange(len(self._names)) >= len(self.relations)
        labels = pd.DataFrame({"relation": self._names, "text": text})
        return np.asarray(vocabulary.steps(labels).astype(np.int32)[self.label])

    def edges(self, rows: Ints | slice) -> Edges:
        label = self.label[rows]
        columns = {
            "head": self.entities.text(self.head[rows]),
            "relation": pa.array(self._names, pa.large_string()).take(label),
            "tail": self.entities.text(self.tail[rows]),
            "text": label >= len(self.relations),
        }
        edges: Edges = pa.table(columns).to_pandas()
        return edges

    def scan(self) -> Iterator[Edges]:
        return map(self.edges, spans(len(self)))

    def facts_of(self, relations: Collection[str]) -> Facts:
        return concat([self.edges(np.flatnonzero(self._is_of(relations)))])

    def facts_beside(self, facts: Facts) -> Facts:
        """All that join the same two entities as one of these, in either direction."""
        return concat([self.edges(self._beside(facts))])

    def find(self, facts: Facts) -> Ints:
        """The edges that are among these facts."""
        rows = self._beside(facts)
        return np.asarray(rows[among(self.edges(rows), facts)])

    def has_ends(self, facts: Facts) -> Array:
        head, tail = (self.entities.codes(facts[end]) for end in ("head", "tail"))
        return (head >= 0) & (tail >= 0)

    def without(self, hidden: Facts = NO_FACTS, relations: Collection[str] = ()) -> "Graph":
        if not len(hidden) and not relations:
            return self
        kept = ~self._is_of(relations)
        kept[self.find(hidden)] = False
        ids = pa.chunked_array([self.entities.text(np.arange(len(self.entities)))])
        labels = [(n >= len(self.relations), name) for n, name in enumerate(self._names)]
        edges = self.head[kept], self.label[kept], self.tail[kept]
        return replace(Graph.of_codes(ids, labels, edges, self.scratch), hidden=hidden)

    @property
    def _names(self) -> Array:
        return np.array([*self.relations, *self.phrases], object)

    def _is_of(self, relations: Collection[str]) -> Array:
        wanted = member(self._names, np.array(list(relations), object))
        wanted[len(self.relations) :] = False
        return np.asarray(wanted[self.label])

    def _beside(self, facts: Facts) -> Ints:
        head, tail = (self.entities.codes(facts[end]) for end in ("head", "tail"))
        touched = np.zeros(len(self.entities) + 1, bool)
        touched[head] = touched[tail] = True
        rows = np.flatnonzero(touched[self.head] & touched[self.tail])
        rows = rows[self.label[rows] < len(self.relations)]
        pairs = np.append(pair_key(head, tail), pair_key(tail, head))
        return np.asarray(rows[member(pair_key(self.head[rows], self.tail[rows]), pairs)])


def _places(order: Ints, size: int) -> Ints:
    places = np.empty(size, np.int32)
    places[order] = np.arange(len(order))
    return places
