"""What speaks for a candidate, as a person reads it."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from pathkb.arrays import member, rank_within
from pathkb.graph.routes import Route, describe, stored
from pathkb.graph.view import Vocabulary
from pathkb.models.scorer import CAUSES, NeighbourRule, Scores
from pathkb.typing import Ids, Ints

SHOWN, CONSIDERED = 3, 12
MOSTLY, NOTABLE = 0.5, 0.2  # unless paths give that much, each other notable cause is named

Names: TypeAlias = Callable[[Iterable[str]], Mapping[str, str]]


class Reason(NamedTuple):
    step: int
    source: str
    target: str
    routes: list[Route]
    shares: dict[str, float]  # of the causes
    rule: NeighbourRule | None


def reasons_for(scores: Scores, candidates: Ints, sources: Ids, step: int) -> list[Reason]:
    """For each candidate, with its source."""
    routes, causes = strongest_routes(scores, candidates), scores.causes(candidates)
    shares = [dict(zip(CAUSES, row, strict=True)) for row in causes.tolist()]
    ruled = [row for row, own in enumerate(shares) if "neighbour rules" in _named(own)]
    rules = dict(zip(ruled, scores.rules(candidates[ruled]), strict=True)) if ruled else {}
    targets = scores.entities.ids(scores.target[candidates])
    return [
        Reason(step, sources[row], targets[row], routes[row], shares[row], rules.get(row))
        for row in range(len(candidates))
    ]


def in_words(
    reasons: Sequence[Reason], vocabulary: Vocabulary, names: Names
) -> list[dict[str, Any]]:
    """For each: the `evidence`, `via`, `steps`, `causes` and the names of its ends."""
    mentioned = {id for reason in reasons for route in reason.routes for id in route.entities}
    mentioned.update(id for reason in reasons for id in (reason.source, reason.target))
    mentioned.update(reason.rule.neighbour for reason in reasons if reason.rule)
    named = {id: id for id in mentioned} | dict(names(mentioned))
    return [_record(reason, vocabulary, named) for reason in reasons]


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
    lengths, ids = (steps >= 0).sum(axis=1).tolist(), scores.entities.ids(via.clip(0)).tolist()
    spelled = zip(lengths, ids, steps.tolist(), strict=True)
    return [Route(tuple(along[: n + 1]), tuple(between[:n])) for n, along, between in spelled]


def _strongest(shares: Mapping[Route, float]) -> list[Route]:
    """A walk that is another of these with a detour counts for that one."""
    merged: dict[Route, float] = defaultdict(float)
    for route, share in shares.items():
        direct = route.without_loops()
        merged[direct if direct in shares else route] += share
    return sorted(merged, key=lambda route: (-merged[route], route))[:SHOWN]


def _named(shares: Mapping[str, float]) -> list[str]:
    """The causes to show, the largest first. Paths are always among them."""
    least = NOTABLE if shares["paths"] < MOSTLY else math.inf
    named = [cause for cause in CAUSES if cause == "paths" or shares[cause] >= least]
    return sorted(named, key=lambda cause: -shares[cause])


def _record(reason: Reason, vocabulary: Vocabulary, names: Mapping[str, str]) -> dict[str, Any]:
    source, target = names[reason.source], names[reason.target]
    part = {cause: f"{share:.0%} of the score" for cause, share in reason.shares.items()}
    example = ""
    if rule := reason.rule:
        holder, answer = (target, source) if rule.of_target else (source, target)
        edge, asked = vocabulary.arrow(rule.step), vocabulary.arrow(reason.step ^ rule.of_target)
        example = (
            f": {holder} has {edge} {names[rule.neighbour]}, and "
            f"{rule.confidence:.0%} of such have {asked} {answer}"
        )
    lines = {
        "paths": [describe(route, vocabulary, names) for route in reason.routes],
        "vectors": [f"entity vectors, not paths, give {part['vectors']}"],
        "popularity": [f"popularity gives {part['popularity']}: {target} is a common answer"],
        "neighbour rules": [f"neighbour rules give {part['neighbour rules']}{example}"],
    }
    head, tail = (target, source) if reason.step & 1 else (source, target)
    evidence = [line for cause in _named(reason.shares) for line in lines[cause]]
    named = {"evidence": evidence, "head_name": head, "tail_name": tail, "causes": reason.shares}
    return named | stored(reason.routes, vocabulary)
