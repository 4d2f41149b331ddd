"""The paths that speak most for a proposal, as a person reads them."""

from collections.abc import Mapping

import numpy as np

from pathkb.arrays import member, rank_within
from pathkb.graph.view import Vocabulary
from pathkb.infer.proposals import Proposals
from pathkb.typing import Ints

SHOWN, CONSIDERED = 3, 12

Route = tuple[tuple[str, ...], tuple[int, ...]]  # entities, and the steps between them


def strongest_routes(proposals: Proposals, chosen: Ints) -> list[list[Route]]:
    paths, share = proposals.paths, proposals.share
    owner, pairs = paths.pairs[0], proposals.pair[chosen]
    rows = np.flatnonzero(member(owner, pairs) & (share > 0) & (paths.previous >= 0))
    rows = rows[rank_within(owner[rows], -share[rows]) < CONSIDERED]
    routes: dict[int, list[Route]] = {pair: [] for pair in pairs.tolist()}
    for row in rows[np.argsort(-share[rows], kind="stable")]:
        routes[owner[row]].append(paths.ground(row))
    # A walk that comes back to an entity mostly repeats a shorter one.
    return [(list(filter(_has_no_loop, found)) or found)[:SHOWN] for found in routes.values()]


def describe(route: Route, vocabulary: Vocabulary, names: Mapping[str, str]) -> str:
    entities, steps = route
    first, *rest = (names.get(entity, entity) for entity in entities)
    hops = (f" {vocabulary.arrow(step)} {name}" for step, name in zip(steps, rest, strict=True))
    return first + "".join(hops)


def _has_no_loop(route: Route) -> bool:
    return len(set(route[0])) == len(route[0])
