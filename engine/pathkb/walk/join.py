"""The paths of a pair, of any type: walk from both ends, and join in the middle."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from pathkb.arrays import chunks, mix, offsets, text_hash
from pathkb.compiled import compiled
from pathkb.parallel import stop_if_abandoned
from pathkb.typing import Array, Floats, Ids
from pathkb.walk.paths import Bounds, Paths
from pathkb.walk.routes import Routes
from pathkb.walk.walker import Walker

BATCH = 256
COSTS = 128  # a half's cost is below this
SLACK = 4  # joined paths looked at, for each type kept: several may be of one type


class Half(NamedTuple):
    """The walks from one end. Query i has the rows order[first[i] : first[i + 1]], by cost."""

    first: Array
    order: Array
    target: Array
    previous: Array
    type: Array
    length: Array
    cost: Array  # grows with the length, and as the probability falls
    forward: Array
    backward: Array


def pair_routes(walker: Walker, heads: Ids, tails: Ids, bounds: Bounds, seed: int) -> Routes:
    """Each pair's `bounds.walks` likeliest types."""
    batches = chunks(np.arange(len(heads)), BATCH) or [np.arange(0)]
    found = [join(walker, heads[i], tails[i], bounds, bounds.walks, seed)[0] for i in batches]
    return Routes.concat(found)


def join(
    walker: Walker, heads: Ids, tails: Ids, bounds: Bounds, limit: int, seed: int
) -> tuple[Routes, Floats, Floats]:
    """For each pair, the `limit` types on which two walks are likeliest to meet, and their
    probabilities from the head and from the tail. No path visits an entity twice."""
    stop_if_abandoned()
    (head, sources), (tail, targets) = pd.factorize(heads), pd.factorize(tails)
    out = walker.walk(sources, replace(bounds, length=(bounds.length + 1) // 2), seed)
    back = walker.walk(
        targets, replace(bounds, length=bounds.length // 2), seed, None, out.entities
    )
    local, reached = pd.factorize(np.append(out.target, back.target))  # few, in a large graph
    halves = (
        _half(out, local[: len(out)], len(sources)),
        _half(back, local[len(out) :], len(targets)),
    )
    pair, left, right, forward, inverse = _meet(head, tail, *halves, len(reached), limit)

    steps, via = out.spell(left, bounds.length)
    last_steps, last_via = back.spell(right, bounds.length, backwards=True)
    row, place = np.nonzero(last_steps >= 0)
    middle = out.trie.length[out.type[left]][row]
    steps[row, middle + place] = last_steps[row, place]
    via[row, middle + place + 1] = last_via[row, place + 1]
    keys = mix(text_hash(heads), text_hash(tails))
    via[via >= 0], passed = pd.factorize(via[via >= 0])
    return Routes(keys, pair, steps, via, back.entities.ids(passed)), forward, inverse


def _half(paths: Paths, target: Array, queries: int) -> Half:
    length = paths.trie.length[paths.type]
    cost = (2 * length - 2 * np.log2(paths.probability)).clip(0, COSTS - 1).astype(np.int32)
    first = offsets(np.bincount(paths.query, minlength=queries))
    key = (paths.query * COSTS + cost).astype(np.min_scalar_type(queries * COSTS))
    order = np.argsort(key, kind="stable")  # a radix sort, for 16 bits
    links = (target, paths.previous, paths.type, length, cost)
    return Half(first, order, *links, paths.probability, paths.backward)


@compiled
def _visits(target: Array, previous: Array, row: int, entity: int) -> bool:
    while row >= 0 and target[row] != entity:
        row = previous[row]
    return row >= 0


@compiled
def _is_detour(target: Array, previous: Array, row: int, start: int, other_end: int) -> bool:
    """Whether this half has come back to an entity, or has gone on beyond the pair's other end."""
    before = previous[row]
    if before < 0 or (previous[before] < 0 and start == other_end):
        return False
    if start != other_end and _visits(target, previous, before, other_end):
        return True
    while row >= 0 and not _visits(target, previous, previous[row], target[row]):
        row = previous[row]
    return row >= 0


@compiled
def _cheapest(
    head: int, tail: int, out: Half, back: Half, links: tuple[Array, Array], most: int
) -> Array:
    """The `most` cheapest pairs of rows that end on one entity, the head's half being as long or
    one step longer. It is a counting sort, which looks at no pair that is already too dear."""
    latest, following = links  # the tail's rows, as a list for each entity; a link is 1 + a row
    start, end = out.target[head], back.target[tail]
    rows = back.order[back.first[tail] : back.first[tail + 1]]
    for r in rows[::-1]:
        if not _is_detour(back.target, back.previous, r, end, start):
            following[r], latest[back.target[r]] = latest[back.target[r]], r + 1
    met, place = np.empty((most, 2), np.int32), np.zeros(2 * COSTS, np.int64)
    dearest, count = 2 * COSTS - 1, 0
    for placing in range(2):
        for h in out.order[out.first[head] + 1 : out.first[head + 1]]:
            r = latest[out.target[h]] - 1
            if r < 0 or _is_detour(out.target, out.previous, h, start, end):
                continue
            while r >= 0:
                cost = out.cost[h] + back.cost[r]
                full = place[cost] >= most if placing else count >= most and cost == dearest
                if cost > dearest or full:
                    break
                if 0 <= out.length[h] - back.length[r] <= 1:
                    if placing:
                        met[place[cost], 0], met[place[cost], 1] = h, r
                    place[cost] += 1
                    count += not placing
                    while not placing and count - place[dearest] >= most:
                        count, dearest = count - place[dearest], dearest - 1
                r = following[r] - 1
        total = 0
        for cost in range(dearest + 1):
            place[cost], total = total, total + place[cost]
    for r in rows:
        latest[back.target[r]] = 0
    return met[: min(count, most)]


@compiled
def _meet(
    head: Array, tail: Array, out: Half, back: Half, entities: int, limit: int
) -> tuple[Array, ...]:
    """For each pair and type: a row of each half, and the probabilities summed over such rows."""
    size = len(head) * limit
    pair, left, right = np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size, np.int32)
    forward, inverse = np.zeros(size, np.float32), np.zeros(size, np.float32)
    links = (np.zeros(entities, np.int32), np.empty(len(back.target), np.int32))
    row_of_type = np.full(2 * limit + 1, -1, np.int64)  # a hash table; earlier pairs' rows are free
    rows = 0
    for p in range(len(head)):
        begin, met = rows, _cheapest(head[p], tail[p], out, back, links, SLACK * limit)
        for m in range(len(met)):
            h, r = met[m, 0], met[m, 1]
            if _cross(out, h, back, r):
                continue
            slot = (np.int64(out.type[h]) * 1_000_003 + back.type[r]) % len(row_of_type)
            row = row_of_type[slot]
            while row >= begin and (
                out.type[left[row]] != out.type[h] or back.type[right[row]] != back.type[r]
            ):
                slot = (slot + 1) % len(row_of_type)
                row = row_of_type[slot]
            if row < begin:
                if rows - begin == limit:
                    continue
                row = row_of_type[slot] = rows
                pair[row], left[row], right[row] = p, h, r
                rows += 1
            forward[row] += out.forward[h] * back.backward[r]
            inverse[row] += out.backward[h] * back.forward[r]
    return pair[:rows], left[:rows], right[:rows], forward[:rows], inverse[:rows]


@compiled
def _cross(out: Half, left: int, back: Half, right: int) -> bool:
    """Whether two halves share an entity before they meet."""
    inner = back.previous[right]
    while inner >= 0 and back.previous[inner] >= 0:
        if _visits(out.target, out.previous, left, back.target[inner]):
            return True
        inner = back.previous[inner]
    return False
