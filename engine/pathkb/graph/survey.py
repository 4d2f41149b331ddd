"""What one pass over the edges tells about a graph, without holding them."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from pathkb.graph.edges import NO_FACTS, among, concat, fingerprint
from pathkb.graph.view import Vocabulary
from pathkb.typing import Array, Edges, Facts, Ids, Scan


@dataclass(frozen=True, eq=False)
class Graph:
    """A graph as it would be without its `hidden` facts: nothing else here depends on them."""

    scan: Scan
    hidden: Facts
    entities: Ids  # those with an edge, sorted
    relations: Counter[str]
    phrases: Counter[str]
    fingerprint: str

    @property
    def vocabulary(self) -> Vocabulary:
        # The paper keeps phrases seen 50 times in 12 million mentions; this scales that down.
        often = max(2, math.sqrt(self.phrases.total()) / 70)
        phrases = sorted(phrase for phrase, count in self.phrases.items() if count >= often)
        return Vocabulary(tuple(sorted(self.relations)), tuple(phrases))

    @property
    def mean_degree(self) -> float:
        return 2 * (self.relations.total() + self.phrases.total()) / len(self.entities)

    def facts(self, wanted: Callable[[Edges], Array]) -> Facts:
        return concat(edges[wanted(edges) & ~edges["text"].to_numpy()] for edges in self.scan())


def survey(scan: Scan, hidden: Facts = NO_FACTS) -> Graph:
    def visible() -> Iterator[Edges]:
        for edges in scan():
            yield edges[edges["text"] | ~among(edges, hidden)] if len(hidden) else edges

    entities: set[str] = set()
    relations: Counter[str] = Counter()
    phrases: Counter[str] = Counter()

    def counted(edges: Edges) -> Edges:
        entities.update(edges["head"].unique().tolist(), edges["tail"].unique().tolist())
        relations.update(edges["relation"][~edges["text"]].tolist())
        phrases.update(edges["relation"][edges["text"]].tolist())
        return edges

    digest = fingerprint(map(counted, visible()))
    return Graph(visible, hidden, np.array(sorted(entities), object), relations, phrases, digest)
