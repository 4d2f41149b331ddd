"""The one interface of all methods."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from pathkb.typing import Array, Floats, Ids, Ints
from pathkb.walk.entities import Entities
from pathkb.walk.trie import Trie
from pathkb.walk.walker import Walker

CAUSES = ("paths", "vectors", "popularity", "neighbour rules")


class NeighbourRule(NamedTuple):
    """What has this step to this neighbour, as the source or the target does, has its answer."""

    of_target: bool
    step: int
    neighbour: str
    confidence: float


@dataclass(frozen=True, eq=False)
class Scores:
    # For each candidate:
    query: Ints  # its source, as a position among the sources
    target: Ints  # a code of `entities`
    total: Floats  # higher is likelier; -inf is last
    chance: Floats  # from 0 to 1 and rising with the total, but not calibrated
    strength: Floats  # of the evidence that its source has any answer
    joined: Array  # whether an edge joins it to its source already
    entities: Entities
    # For each path:
    owner: Ints  # its candidate, or -1
    share: Floats  # how much it speaks for that candidate
    spell: Callable[[Ints], tuple[Ints, Ints]]  # steps and entities, from the head to the tail
    # For some candidates:
    causes: Callable[[Ints], Floats]  # each of the `CAUSES`' share of its lead over the others
    rules: Callable[[Ints], list[NeighbourRule | None]]  # its best one


class Scorer(Protocol):
    @property
    def trie(self) -> Trie:
        """The path types by which it finds candidates."""

    def score(self, walker: Walker, step: int, sources: Ids, targets: Ids | None = None) -> Scores:
        """Score the answers that it finds and that are not yet facts or, given `targets`,
        each of those with its source. No score depends on what else is asked."""

    def has_seen(self, step: int, steps: Ints) -> Array:
        """Which of these path types, as `Scores.spell` gives them, it was trained on."""
