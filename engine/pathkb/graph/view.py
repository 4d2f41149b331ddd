"""What a walk may cross."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pathkb.graph.edges import NO_FACTS, concat
from pathkb.typing import Array, Edges, Facts, Ids, Ints
from pathkb_cypher.schema import Schema


@dataclass(frozen=True)
class Vocabulary:
    """Numbers the relations, then the phrases.

    A *step* is a way to cross an edge: twice that number, plus one if it goes against the arrow.
    So `step ^ 1` is the way back.
    """

    relations: tuple[str, ...]
    phrases: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        return 2 * (len(self.relations) + len(self.phrases))

    def step(self, relation: str, inverse: bool = False) -> int:
        return 2 * self.relations.index(relation) + inverse

    def steps(self, edges: Edges | Facts) -> Ints:
        """The step along each edge, or a negative number if the vocabulary lacks it."""
        number = pd.Index(self.relations).get_indexer(pd.Index(edges["relation"]))
        if "text" in edges:
            phrase = pd.Index(self.phrases).get_indexer(pd.Index(edges["relation"]))
            phrase[phrase >= 0] += len(self.relations)
            number = np.where(edges["text"], phrase, number)
        return 2 * number

    def name(self, step: int) -> str:
        return self._names[step // 2]

    def arrow(self, step: int) -> str:
        return f"<-{self.name(step)}-" if step & 1 else f"-{self.name(step)}->"

    @cached_property
    def _names(self) -> list[str]:
        return [*self.relations, *(f'"{phrase}"' for phrase in self.phrases)]


@dataclass(frozen=True, eq=False)
class View:
    """The edges of a vocabulary, less some of the graph's facts. Hiding never writes."""

    vocabulary: Vocabulary
    hidden: Facts = field(default_factory=lambda: NO_FACTS)
    schema: Schema = field(default_factory=Schema)
    excluded: frozenset[str] = frozenset()  # relations, even if the vocabulary has them

    def admits(self, step: int, ids: Callable[[Ints], Ids], codes: Ints) -> Array:
        """Which of the entities have a label that an answer of the step may have."""
        labels = self.schema.ends(self.vocabulary.name(step))[1 - step % 2]
        if labels == self.schema.labels:
            return np.ones(len(codes), bool)
        prefixes = tuple(map(self.schema.prefix, labels))
        place, distinct = pd.factorize(codes)
        return np.array([id.startswith(prefixes) for id in ids(distinct)], bool)[place]

    def hiding(self, facts: Facts) -> "View":
        return replace(self, hidden=concat([self.hidden, facts]))


def as_queries(facts: Facts, vocabulary: Vocabulary) -> pd.DataFrame:
    """Each fact from both ends, as rows of source, step and target."""
    step = vocabulary.steps(facts)
    forward = pd.DataFrame({"source": facts["head"], "step": step, "target": facts["tail"]})
    inverse = pd.DataFrame({"source": facts["tail"], "step": step + 1, "target": facts["head"]})
    both = pd.concat([forward, inverse]).astype({"source": object, "target": object})
    return both[both["step"] >= 0].reset_index(drop=True)
