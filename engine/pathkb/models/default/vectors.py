"""Entity vectors: ComplEx, with reciprocal relations, the N3 penalty and relation prediction."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from pathkb.arrays import places, text_hash
from pathkb.dataset.plan import Plan
from pathkb.models.adagrad import Table
from pathkb.models.default.schedule import pace
from pathkb.parallel import stop_if_abandoned
from pathkb.typing import Array, Floats, Ids, Ints
from pathkb_cypher.progress import track

DIMENSION = 200  # complex numbers
MOST_ENTITIES = 50_000  # the best connected; others are scored by their paths alone
MOST_EPOCHS, FACTS_A_FACT = 30, 200  # the facts seen, for each one of the job's relations
BATCH, UNIFORM = 500, 128
RATE, N3, SCALE = 0.3, 0.05, 0.001


@dataclass(frozen=True, eq=False)
class EntityVectors:
    ids: Ids
    entity: Floats  # [1 + entities, 2 * DIMENSION]; the last row, of zeros, stands for all others
    relation: Floats  # [steps, 2 * DIMENSION]

    @classmethod
    def none(cls, steps: int) -> "EntityVectors":
        return cls(np.empty(0, object), np.zeros((1, 2), "f"), np.zeros((steps, 2), "f"))

    def rows(self, hashes: Array) -> Ints:
        """For entities given by the hash of their id. -1 if one has no vector."""
        known, order = self._sorted
        return order[places(known, hashes)]

    def scores(self, step: int, sources: Ints) -> Floats:
        """[sources and a last row of zeros, all rows]"""
        moved = self.entity[sources].view(np.complex64) * self.relation[step].view(np.complex64)
        scores = np.zeros((len(sources) + 1, len(self.entity)), np.float32)
        np.matmul(moved.view(np.float32), self.entity.T, out=scores[:-1])
        return scores

    @cached_property
    def _sorted(self) -> tuple[Array, Ints]:
        hashes = text_hash(self.ids)
        order = np.argsort(hashes)
        return hashes[order], np.append(order, -1)


def fit_vectors(plan: Plan, device: torch.device) -> EntityVectors:
    manifest, random = plan.manifest, np.random.default_rng(plan.manifest.seed)
    ids, edges = _edges(plan)
    budget = min(manifest.effort.vector_facts, FACTS_A_FACT * len(plan.facts))
    if not 0 < len(edges) <= budget:  # vectors that have not seen each edge once are noise
        return EntityVectors.none(manifest.vocabulary.size)
    size = int(np.clip(len(edges) // 20, 100, BATCH))
    epochs = min(MOST_EPOCHS, -(-budget // len(edges)))
    order = np.concatenate([random.permutation(len(edges)) for _ in range(epochs)])[:budget]
    batches = np.array_split(order, -(-len(order) // size))
    # The log of each entity's chance to be in a batch, where it serves as a false answer.
    draws = size * np.bincount(edges[:, ::2].ravel(), minlength=len(ids)) / len(edges)
    inclusion = np.log(-np.expm1(-draws - UNIFORM / len(ids)), dtype=np.float32)

    def tensor(values: Array) -> Tensor:
        return torch.tensor(values, device=device)

    entity, relation = (
        Table(tensor(SCALE * random.standard_normal((count, 2 * DIMENSION), np.float32)))
        for count in (len(ids), manifest.vocabulary.size)
    )
    for number, batch in enumerate(track(batches, "Training entity vectors", len(batches))):
        stop_if_abandoned()
        head, step, tail = edges[batch].T
        drawn = np.concatenate([head, tail, random.integers(len(ids), size=UNIFORM)])
        entities, ends = np.unique(drawn, return_inverse=True)
        steps, by = np.unique(np.append(step, step + 1), return_inverse=True)
        points, turns = entity.rows(tensor(entities)), relation.rows(tensor(steps))
        queries = tensor(ends[: 2 * len(batch)]), tensor(by)
        torch.autograd.backward(_loss(points, turns, *queries, tensor(inclusion[entities])))
        rate = RATE * pace(number, len(batches))
        entity.update(tensor(entities), points, rate)
        relation.update(tensor(steps), turns, rate)
    rows = np.pad(entity.values.numpy(force=True), [(0, 1), (0, 0)])
    return EntityVectors(ids, rows, relation.values.numpy(force=True))


def _loss(points: Tensor, turns: Tensor, source: Tensor, step: Tensor, inclusion: Tensor) -> Tensor:
    """The second half of the queries is the first half from its other end."""
    half = len(source) // 2
    start = points.index_select(0, source)
    start, turn = (
        torch.view_as_complex(x.view(len(x), -1, 2)) for x in (start, turns.index_select(0, step))
    )
    moved = torch.view_as_real(start * turn).flatten(1)  # [queries, 2 * DIMENSION]
    between = torch.view_as_real(start[:half].conj() * start[half:]).flatten(1)
    answers = cross_entropy(torch.addmm(-inclusion, moved, points.T), source.roll(half))
    relations = cross_entropy(between @ turns.T, step[:half])
    penalty = 2 * _cubes(points, source) + _cubes(turns, step)
    return answers + relations + N3 * penalty / len(source)


def _cubes(rows: Tensor, used: Tensor) -> Tensor:
    """Has the gradient of the sum of |z|³ over rows[used], which is 3 |z| z."""
    with torch.no_grad():
        squares = (rows * rows).view(len(rows), -1, 2)
        modulus = (squares + squares.flip(2)).sqrt_().view_as(rows)
        slope = modulus.mul_(rows).mul_(3 * torch.bincount(used, minlength=len(rows))[:, None])
    return torch.dot(rows.view(-1), slope.view(-1))


def _edges(plan: Plan) -> tuple[Ids, Ints]:
    """The entities that get a vector, and rows of head, step and tail for the edges among them."""
    graph, count = plan.graph, len(plan.graph.entities)
    step = graph.steps(plan.manifest.vocabulary)
    step[graph.find(plan.held_out)] = -1
    degree = sum(np.bincount(end[step >= 0], minlength=count) for end in (graph.head, graph.tail))
    kept = np.sort(
        np.argsort(-degree, kind="stable")[: min(MOST_ENTITIES, np.count_nonzero(degree))]
    )
    place = np.full(count, -1, np.int32)
    place[kept] = np.arange(len(kept))
    columns = (place[graph.head], step, place[graph.tail])
    among = (columns[0] >= 0) & (step >= 0) & (columns[2] >= 0)
    rows = np.stack([column[among] for column in columns], axis=1)
    return graph.entities.ids(kept), rows[np.lexsort(rows.T)]  # whatever order Neo4j gave
