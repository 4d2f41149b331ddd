"""What speaks for a candidate, as a person reads it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from pathkb.arrays import member, rank_within
from pathkb.graph.routes import Route, describe, stored
from pathkb.graph.view import Vocabulary
from pathkb.models.scorer import CAUSES, NeighbourRule, Scores
from pathkb.typing import Floats, Ids, Ints

SHOWN, CONSIDERED = 3, 12
MOSTLY, NOTABLE = 0.5, 0.2  # unless paths give that much, each other notable cause is named

Names: TypeAlias = Callable[[Iterable[str]], Mapping[str, str]]


def evidence_of(
    scores: Scores, candidates: Ints, sources: Ids, step: int, vocabulary: Vocabulary, names: Names
) -> list[dict[str, Any]]:
    """For each candidate, with its source: the `evidence`, `via`, `steps`, `causes` and names."""
    routes, targets = strongest_routes(scores, candidates), scores.target[candidates]
    ends = list(zip(sources.tolist(), scores.entities.ids[targets].tolist(), strict=True))
    causes = scores.causes(candidates)
    ruled = [row for row, shares in enumerate(causes) if "neighbour rules" in _named(shares)]
    rules = dict(zip(ruled, scores.rules(candidates[ruled]), strict=True)) if ruled else {}
    mentioned = {id for found in routes for route in found for id in route.entities}
    mentioned.update(*ends, (rule.neighbour for rule in rules.values() if rule))
    name = {id: id for id in mentioned} | dict(names(mentioned))

    def record(row: int) -> dict[str, Any]:
        source, target = (name[id] for id in ends[row])
        shares = dict(zip(CAUSES, causes[row].tolist(), strict=True))
        notes = {
            "vectors": "entity vectors, not paths, give {:.0%} of the score",
            "popularity": "popularity gives {:.0%} of the score: {} is a common answer",
            "neighbour rules": "neighbour rules give {:.0%} of the score{}",
        }
        details = {"popularity": target}
        details["neighbour rules"] = _said(rules.get(row), step, source, target, vocabulary, name)
        paths = [describe(route, vocabulary, name) for route in routes[row]]
        lines = [
            paths if cause == "paths" else [notes[cause].format(shares[cause], details.get(cause))]
            for cause in _named(causes[row])
        ]
        return {
            "evidence": [line for part in lines for line in part],
            **dict(
                zip(("head_name", "tail_name"), (source, target)[:: 1 - step % 2 * 2], strict=True)
            ),
            **stored(routes[row], vocabulary),
            "causes": shares,
        }

    return [record(row) for row in range(len(candidates))]


def strongest_routes(scores: Scores, candidates: Ints) -> list[list[Route]]:
    owner, share = scores.owner, scores.share
    rows = np.flatnonzero(member(owner, candidates) & (share > 0))
    rows = rows[rank_within(owner[rows], -share[rows]) < CONSIDERED]
    found: dict[int, dict[Route, float]] = defaultdict(dict)
    for row, route in zip(rows.tolist(), ground(scores, rows), strict=True):
        found[owner[row]][route] = share[row]
    return [_strongest(found[candidate]) for candidate in candidates.tolist()]


def ground(scores: Scores, rows: Ints) -> list[Route]:
    steps, via = scores.spell(rows)
    lengths, ids = (steps >= 0).sum(axis=1).tolist(), scores.entities.ids[via].tolist()
    spelled = zip(lengths, ids, steps.tolist(), strict=True)
    return [Route(tuple(along[: n + 1]), tuple(between[:n])) for n, along, between in spelled]


def _strongest(shares: Mapping[Route, float]) -> list[Route]:
    """A walk that is another of these with a detour counts for that one."""
    merged: dict[Route, float] = defaultdict(float)
    for route, share in shares.items():
        direct = route.without_loops()
        merged[direct if direct in shares else route] += share
    return sorted(merged, key=lambda route: (-merged[route], route))[:SHOWN]


def _named(shares: Floats) -> list[str]:
    """The causes to show, the largest first. Paths are always among them."""
    order = np.argsort(-shares, kind="stable").tolist()
    return [CAUSES[i] for i in order if i == 0 or (shares[0] < MOSTLY and shares[i] >= NOTABLE)]


def _said(
    rule: NeighbourRule | None,
    step: int,
    source: str,
    target: str,
    vocabulary: Vocabulary,
    name: Mapping[str, str],
) -> str:
    if rule is None:
        return ""
    holder, answer = (target, source) if rule.of_target else (source, target)
    return (
        f": {holder} has {vocabulary.arrow(rule.step)} {name[rule.neighbour]}, and "
        f"{rule.confidence:.0%} of such have {vocabulary.arrow(step ^ rule.of_target)} {answer}"
    )
