"""The walk's inner loops."""

import math

import numpy as np

from pathkb.compiled import compiled
from pathkb.typing import Array
from pathkb.walk.trie import ANY


@compiled
def resample(group: Array, mass: tuple[Array, ...], random: Array, limit: int) -> tuple[Array, ...]:
    """At most `limit` walkers of each group, and their forward and backward mass.

    Heavy walkers stay as they are. Light ones are drawn at even strides of their summed mass, and
    each stands for a whole stride.
    """
    forward_in, backward_in = mass
    kept = np.empty(len(group), np.int64)
    forward, backward = np.empty(len(group), np.float32), np.empty(len(group), np.float32)
    count = begin = 0
    while begin < len(group):
        end, total = begin, 0.0
        while end < len(group) and group[end] == group[begin]:
            total += forward_in[end]
            end += 1
        stride = total / limit if end - begin > limit else 0.0
        gathered = stride * random[begin] / 2**31
        for w in range(begin, end):
            scale = 1.0
            if forward_in[w] < stride:
                gathered += forward_in[w]
                if gathered < stride:
                    continue
                gathered -= stride
                scale = stride / forward_in[w]
            kept[count] = w
            forward[count], backward[count] = forward_in[w] * scale, backward_in[w] * scale
            count += 1
        begin = end
    return kept[:count], forward[:count], backward[:count]


@compiled
def move(
    frontier: tuple[Array, ...],
    follows: tuple[Array, ...],
    degrees: tuple[Array, ...],
    exits: tuple[Array, ...],
    steps: int,
    walks: int,
    fan_out: int,
) -> tuple[Array, ...]:
    """`Walker._move` on a snapshot. The arrays are those of `Adjacency`, the view's degree for
    each slot, and the exits that are `gone` from the view."""
    entity, types, probability, _, random = frontier
    first_follower, follower = follows
    first_step, step_of, degree_of = degrees
    first_exit, neighbour, back, gone = exits
    stored = len(first_step) - 1  # any other entity has no edge

    most = 0
    for here in entity:
        most += first_step[here + 1] - first_step[here] if here < stored else 0
    walker, entry = np.empty(most, np.int32), np.empty(most, np.int32)
    start, count = np.empty(most, np.int64), np.empty(most, np.int32)
    wanted_by = np.full(steps, -1, np.int32)
    moves = taken = 0
    for w in range(len(entity)):
        kind = types[w]
        takes_any = follower[first_follower[kind]] == ANY
        if not takes_any and (w == 0 or kind != types[w - 1]):
            for f in range(first_follower[kind], first_follower[kind + 1]):
                wanted_by[follower[f]] = kind
        if entity[w] >= stored:
            continue
        tickets = math.ceil(np.float64(probability[w]) * walks)
        for e in range(first_step[entity[w]], first_step[entity[w] + 1]):
            if (takes_any or wanted_by[step_of[e]] == kind) and 0 < degree_of[e] <= fan_out:
                walker[moves], entry[moves], start[moves] = w, e, taken
                count[moves] = min(degree_of[e], tickets)
                taken += count[moves]
                moves += 1

    step, degree = np.empty(moves, np.int32), np.empty(moves, np.int32)
    targets, ways_back = np.empty(taken, np.int32), np.empty(taken, np.int32)
    for m in range(moves):
        e, n = entry[m], count[m]
        step[m] = step_of[e]
        degree[m] = d = degree_of[e]
        offset = 0 if n == d else random[walker[m]] % d
        first = passed = (
            len(gone)
            if d == first_exit[e + 1] - first_exit[e]
            else np.searchsorted(gone, first_exit[e])
        )
        for i in range(n):
            place = first_exit[e] + (i if n == d else (i * d + offset) // n) + passed - first
            while passed < len(gone) and gone[passed] <= place:
                place, passed = place + 1, passed + 1
            targets[start[m] + i] = neighbour[place]
            ways_back[start[m] + i] = degree_of[back[place]]
    return walker[:moves], step, degree, start[:moves], count[:moves], targets, ways_back


@compiled
def _table(least: int) -> Array:
    """A hash table from entities to 1 + their row. Its size follows the batch, not the graph."""
    size = 1
    while size < least:
        size *= 2
    return np.zeros(size, np.int32)


@compiled
def _cell(table: Array, entity: int, entity_of: Array, first_row: int) -> int:
    """The entity's cell, or a free one. Those that hold a row before the first are free."""
    cell = np.int64(entity) * 0x9E3779B1 & (len(table) - 1)
    while table[cell] > first_row and entity_of[table[cell] - 1] != entity:
        cell = (cell + 1) & (len(table) - 1)
    return cell  # type: ignore[return-value]


@compiled
def merge(
    group: Array,
    mass: tuple[Array, ...],
    moves: tuple[Array, ...],
    entities: int,
    steps: int,
) -> tuple[Array, ...]:
    """Split each walker's mass over the exits that it took, and add up what meets again.

    Walkers meet if they are of one `group` and take one step to one entity. Returns a walker, the
    step and a size for each run of such entities; then the entities, their forward and backward
    probabilities, and the walker that brought each the most.
    """
    forward_in, backward_in = mass
    walker, step, degree, start, count, targets, ways_back = moves

    total = len(targets)
    run_walker, run_step = np.empty(len(walker), np.int32), np.empty(len(walker), np.int32)
    run_size = np.empty(len(walker), np.int32)
    target, via = np.empty(total, np.int32), np.empty(total, np.int32)
    forward, backward = np.empty(total, np.float32), np.empty(total, np.float32)
    largest = np.empty(total, np.float32)
    row_after = _table(min(entities, 2 * total))
    # The moves of one group, as a linked list for each step.
    latest, following = np.full(steps, -1, np.int32), np.empty(len(walker), np.int32)
    runs = rows = begin = 0
    while begin < len(walker):
        end = begin
        while end < len(walker) and group[walker[end]] == group[walker[begin]]:
            end += 1
        for m in range(end - 1, begin - 1, -1):
            following[m], latest[step[m]] = latest[step[m]], m
        for first in range(begin, end):
            m, first_row = latest[step[first]], rows
            if m < 0:
                continue
            latest[step[first]] = -1
            while m >= 0:
                w = walker[m]
                share = forward_in[w] / np.float32(count[m])
                # A sampled exit stands for those that were passed over.
                back = backward_in[w] * np.float32(degree[m]) / np.float32(count[m])
                for t in range(start[m], start[m] + count[m]):
                    cell = _cell(row_after, targets[t], target, first_row)
                    row = row_after[cell] - 1
                    if row < first_row:
                        target[rows], via[rows], largest[rows] = targets[t], w, share
                        forward[rows], backward[rows] = share, back / np.float32(ways_back[t])
                        rows += 1
                        row_after[cell] = rows
                    else:
                        forward[row] += share
                        backward[row] += back / np.float32(ways_back[t])
                        if share > largest[row]:
                            via[row], largest[row] = w, share
                m = following[m]
            run_walker[runs], run_step[runs] = walker[first], step[first]
            run_size[runs] = rows - first_row
            runs += 1
        begin = end
    for row in range(rows):
        backward[row] = min(backward[row], np.float32(1))
    return (
        run_walker[:runs],
        run_step[:runs],
        run_size[:runs],
        target[:rows],
        forward[:rows],
        backward[:rows],
        via[:rows],
    )


@compiled
def number_pairs(query: Array, target: Array, order: Array, entities: int) -> tuple[Array, ...]:
    """Each row's (query, target) pair as a number, then each pair's query and target.

    `order` sorts the rows by query, and so the pairs are sorted by it too.
    """
    pair = np.empty(len(query), np.int32)
    query_of, target_of = np.empty(len(query), np.int32), np.empty(len(query), np.int32)
    pair_after = _table(min(entities, 2 * len(query)))
    pairs = first = 0
    for row in order:
        if pairs and query[row] != query_of[pairs - 1]:
            first = pairs
        cell = _cell(pair_after, target[row], target_of, first)
        if pair_after[cell] <= first:
            query_of[pairs], target_of[pairs] = query[row], target[row]
            pairs += 1
            pair_after[cell] = pairs
        pair[row] = pair_after[cell] - 1
    return pair, query_of[:pairs], target_of[:pairs]
