"""The paths that speak most for a proposal, as a person reads them."""

from collections.abc import Mapping

import numpy as np

from pathkb.arrays import member, rank_within
from pathkb.graph.view import Vocabulary
from pathkb.models.scorer import Scores
from pathkb.typing import Ints

SHOWN, CONSIDERED = 3, 12

Route = tuple[tuple[str, ...], tuple[int, ...]]  # entities, and the steps between them


def strongest_routes(scores: Scores, candidates: Ints) -> list[list[Route]]:
    owner, share = scores.owner, scores.share
    rows = np.flatnonzero(member(owner, candidates) & (share > 0))
    rows = rows[rank_within(owner[rows], -share[rows]) < CONSIDERED]
    rows = rows[np.argsort(-share[rows], kind="stable")]
    routes: dict[int, list[Route]] = {candidate: [] for candidate in candidates.tolist()}
    for candidate, route in zip(owner[rows].tolist(), ground(scores, rows), strict=True):
        routes[candidate].append(route)
    # A walk that comes back to an entity mostly repeats a shorter one.
    return [(list(filter(has_no_loop, found)) or found)[:SHOWN] for found in routes.values()]


def ground(scores: Scores, rows: Ints) -> list[Route]:
    steps, via = scores.spell(rows)
    lengths, ids = (steps >= 0).sum(axis=1).tolist(), scores.entities.ids[via].tolist()
    spelled = zip(lengths, ids, steps.tolist(), strict=True)
    return [(tuple(entities[: n + 1]), tuple(between[:n])) for n, entities, between in spelled]


def describe(route: Route, vocabulary: Vocabulary, names: Mapping[str, str]) -> str:
    entities, steps = route
    first, *rest = (names.get(entity, entity) for entity in entities)
    hops = (f" {vocabulary.arrow(step)} {name}" for step, name in zip(steps, rest, strict=True))
    return first + "".join(hops)


def has_no_loop(route: Route) -> bool:
    return len(set(route[0])) == len(route[0])
