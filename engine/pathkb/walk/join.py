"""The paths of a pair, of any type: walk from both ends, and join in the middle."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pathkb.arrays import chunks, mix, offsets, text_hash
from pathkb.compiled import compiled
from pathkb.typing import Array, Floats, Ids
from pathkb.walk.paths import Bounds, Paths
from pathkb.walk.routes import Routes
from pathkb.walk.walker import Walker

BATCH = 256
COSTS = 128  # a half's cost is below this
SLACK = 4  # joined paths looked at, for each type kept: several may be of one type


def pair_routes(walker: Walker, heads: Ids, tails: Ids, bounds: Bounds, seed: int) -> Routes:
    """Each pair's `bounds.walks` likeliest types."""
    batches = chunks(np.arange(len(heads)), BATCH) or [np.arange(0)]
    found = (join(walker, heads[i], tails[i], bounds, bounds.walks, seed)[0] for i in batches)
    return Routes.concat([Routes.concat([routes]) for routes in found])


def join(
    walker: Walker, heads: Ids, tails: Ids, bounds: Bounds, limit: int, seed: int
) -> tuple[Routes, Floats, Floats]:
    """For each pair, the `limit` types on which two walks are likeliest to meet, and their
    probabilities from the head and from the tail. No path visits an entity twice."""
    (head, sources), (tail, targets) = pd.factorize(heads), pd.factorize(tails)
    out = walker.walk(sources, replace(bounds, length=(bounds.length + 1) // 2), seed)
    back = walker.walk(
        targets, replace(bounds, length=bounds.length // 2), seed, None, out.entities
    )
    halves = _half(out, len(sources)), _half(back, len(targets))
    pair, left, right, forward, inverse = _meet(head, tail, *halves, len(back.entities), limit)

    steps, via = out.spell(left, bounds.length)
    last_steps, last_via = back.spell(right, bounds.length, backwards=True)
    row, place = np.nonzero(last_steps >= 0)
    middle = out.trie.length[out.type[left]][row]
    steps[row, middle + place] = last_steps[row, place]
    via[row, middle + place + 1] = last_via[row, place + 1]
    keys = mix(text_hash(heads), text_hash(tails))
    return Routes(keys, pair, steps, via, back.entities.ids), forward, inverse


def _half(paths: Paths, queries: int) -> tuple[Array, ...]:
    length = paths.trie.length[paths.type]
    cost = (2 * length - 2 * np.log2(paths.probability)).clip(0, COSTS - 1).astype(np.int32)
    first = offsets(np.bincount(paths.query, minlength=queries))
    order = np.argsort(paths.query, kind="stable")
    links = (paths.target, paths.previous, paths.type, length, cost)
    return first, order, *links, paths.probability, paths.backward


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
def _meet(
    head: Array,
    tail: Array,
    out: tuple[Array, ...],
    back: tuple[Array, ...],
    entities: int,
    limit: int,
) -> tuple[Array, ...]:
    """The rows of `out` and `back` that end on one entity, the head's half being as long or one
    step longer. Those of least cost are summed by type."""
    first_l, order_l, target_l, previous_l, type_l, length_l, cost_l, forward_l, backward_l = out
    first_r, order_r, target_r, previous_r, type_r, length_r, cost_r, forward_r, backward_r = back
    size, most = len(head) * limit, SLACK * limit
    pair, left, right = np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size, np.int32)
    forward, inverse = np.zeros(size, np.float32), np.zeros(size, np.float32)
    # One tail's rows, as a linked list for each entity. A link is 1 + a row.
    latest, following = np.zeros(entities, np.int32), np.empty(len(target_r), np.int32)
    met_l, met_r = np.empty(most, np.int32), np.empty(most, np.int32)
    row_of_type = np.full(2 * limit + 1, -1, np.int64)  # a hash table; earlier pairs' rows are free
    rows = 0
    for p in range(len(head)):
        start, end, begin = target_l[head[p]], target_r[tail[p]], rows
        for i in range(first_r[tail[p]], first_r[tail[p] + 1]):
            r = order_r[i]
            if not _is_detour(target_r, previous_r, r, end, start):
                following[r], latest[target_r[r]] = latest[target_r[r]], r + 1
        # A counting sort by cost, which keeps the `most` cheapest: count first, then place.
        place = np.zeros(2 * COSTS, np.int64)
        met = 0
        for placing in range(2):
            for i in range(first_l[head[p]] + 1, first_l[head[p] + 1]):
                h = order_l[i]
                r = latest[target_l[h]] - 1
                if r < 0 or _is_detour(target_l, previous_l, h, start, end):
                    continue
                while r >= 0:
                    if 0 <= length_l[h] - length_r[r] <= 1:
                        cost = cost_l[h] + cost_r[r]
                        if placing and place[cost] < most:
                            met_l[place[cost]], met_r[place[cost]] = h, r
                        place[cost] += 1
                    r = following[r] - 1
            if not placing:
                for cost in range(2 * COSTS):
                    place[cost], met = met, met + place[cost]
        for i in range(first_r[tail[p]], first_r[tail[p] + 1]):
            latest[target_r[order_r[i]]] = 0

        for m in range(min(met, most)):
            h, r = met_l[m], met_r[m]
            inner = previous_r[r]
            while inner >= 0 and previous_r[inner] >= 0:
                if _visits(target_l, previous_l, h, target_r[inner]):
                    break
                inner = previous_r[inner]
            if inner >= 0 and previous_r[inner] >= 0:  # the halves cross before they meet
                continue
            slot = (np.int64(type_l[h]) * 1_000_003 + type_r[r]) % len(row_of_type)
            row = row_of_type[slot]
            while row >= begin and (
                type_l[left[row]] != type_l[h] or type_r[right[row]] != type_r[r]
            ):
                slot = (slot + 1) % len(row_of_type)
                row = row_of_type[slot]
            if row < begin:
                if rows - begin == limit:
                    continue
                row = row_of_type[slot] = rows
                pair[row], left[row], right[row] = p, h, r
                rows += 1
            forward[row] += forward_l[h] * backward_r[r]
            inverse[row] += backward_l[h] * forward_r[r]
    return pair[:rows], left[:rows], right[:rows], forward[:rows], inverse[:rows]
