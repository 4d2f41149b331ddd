"""Which labels, keys and relationship types make up the graph. Ours is the default value."""

import re
from dataclasses import dataclass
from functools import cached_property

VERSION = 2
RUN_PREFIX = "pathkb-"  # marks the inferred edges that are ours


@dataclass(frozen=True)
class Label:
    label: str
    key: str
    name: str = "name"
    integer: bool = False  # the key's type, if it is not text

    def fits(self, key: str) -> bool:
        if not self.integer:
            return bool(key)
        return bool(re.fullmatch("0|-?[1-9][0-9]*", key)) and abs(int(key)) < 2**63


@dataclass(frozen=True)
class Relation:
    type: str
    head: tuple[str, ...] = ()  # the labels that each end may have; none means any
    tail: tuple[str, ...] = ()


@dataclass(frozen=True)
class Schema:
    """An entity's id is its key as text, after `Label:` if there are several labels."""

    labels: tuple[Label, ...] = (Label("Entity", "id"),)
    relations: tuple[Relation, ...] = ()
    mapped: bool = False  # a user's own graph, whose facts are of the listed relations only
    mention: str = "MENTION"
    inferred: str = "INFERRED"

    def prefix(self, label: Label) -> str:
        return f"{label.label}:" if len(self.labels) > 1 else ""

    def label_of(self, id: str) -> Label | None:
        return next((label for label in self.labels if id.startswith(self.prefix(label))), None)

    def ends(self, relation: str) -> tuple[tuple[Label, ...], ...]:
        """The labels that its head may have, and those of its tail."""
        return self._ends.get(relation, (self.labels, self.labels))

    @cached_property
    def _ends(self) -> dict[str, tuple[tuple[Label, ...], ...]]:
        return {
            relation.type: tuple(
                tuple(label for label in self.labels if not names or label.label in names)
                for names in (relation.head, relation.tail)
            )
            for relation in self.relations
        }
