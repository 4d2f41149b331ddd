"""A path with its entities: as text, and as an edge's `via` and `steps`.

Those two lists have an item for each entity of each path. An entity's step is the arrow that
leads on from it, or is empty where a path ends.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from pathkb.graph.view import Vocabulary


class Route(NamedTuple):
    entities: tuple[str, ...]
    steps: tuple[int, ...]  # between them

    def without_loops(self) -> "Route":
        for first, entity in enumerate(self.entities):
            if entity in self.entities[first + 1 :]:
                last = self.entities.index(entity, first + 1)
                entities = self.entities[:first] + self.entities[last:]
                return Route(entities, self.steps[:first] + self.steps[last:]).without_loops()
        return self


class Hop(NamedTuple):
    """An edge of the graph."""

    head: str
    name: str
    is_phrase: bool
    tail: str


def describe(route: Route, vocabulary: Vocabulary, names: Mapping[str, str]) -> str:
    first, *rest = (names.get(entity, entity) for entity in route.entities)
    arrows = map(vocabulary.arrow, route.steps)
    return first + "".join(f" {arrow} {name}" for arrow, name in zip(arrows, rest, strict=True))


def stored(routes: Sequence[Route], vocabulary: Vocabulary) -> dict[str, list[str]]:
    return {
        "via": [entity for route in routes for entity in route.entities],
        "steps": [x for route in routes for x in (*map(vocabulary.arrow, route.steps), "")],
    }


def stored_paths(via: Iterable[str], steps: Iterable[str]) -> Iterator[list[str]]:
    """Each as its entities with the arrows between them."""
    path: list[str] = []
    for entity, arrow in zip(via, steps, strict=True):
        path += entity, arrow
        if not arrow:
            yield path[:-1]
            path = []


def hops(via: Sequence[str], steps: Sequence[str]) -> tuple[Hop, ...]:
    """The distinct edges that the paths cross."""
    found = []
    for here, arrow, there in zip(via, steps, via[1:], strict=False):
        if arrow:
            head, name, tail = (
                (there, arrow[2:-1], here) if arrow[0] == "<" else (here, arrow[1:-2], there)
            )
            is_phrase = name[0] == name[-1] == '"'
            found.append(Hop(head, name[1:-1] if is_phrase else name, is_phrase, tail))
    return tuple(dict.fromkeys(found))
