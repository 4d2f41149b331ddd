"""One shard of the export: some queries, each with its true and sampled false answers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from pathkb.arrays import member, mix, offsets, pair_key, uniform
from pathkb.typing import Array, Floats, Ids, Ints
from pathkb.walk.paths import Bounds, Entities, Paths
from pathkb.walk.trie import Trie
from pathkb.walk.walker import Walker

REACHED = 48  # false answers for each query, drawn among the entities that its walks reach
UNREACHED = 16  # and among all others


@dataclass(frozen=True, eq=False)
class Sampler:
    trie: Trie
    bounds: Bounds
    entities: Ids
    seed: int

    def shard(self, walker: Walker, hidden: pd.DataFrame) -> pa.Table:
        """`hidden` has the query (from 0), source, step and target of facts that `walker` hides."""
        queries = hidden.drop_duplicates("query")
        sources, steps = queries["source"].to_numpy(), queries["step"].to_numpy()
        paths = walker.walk(sources, self.bounds, self.seed, (self.trie, steps))
        known, entities = walker.answers(sources, steps, paths.entities)
        codes, entities = walker.locate(hidden["target"].to_numpy(), entities)
        true = pair_key(hidden["query"].to_numpy(), codes)

        chance = mix(self.seed, entities.hashes[paths.target[: len(sources)]], steps)
        reached, reached_weight = _draw_reached(paths, chance)
        others, entities = self._draw_others(walker, entities, chance)
        others = others[~member(others, paths.pairs[1])]
        false = np.concatenate([reached, others])
        weight = np.append(reached_weight, np.full(len(others), len(self.entities) / UNREACHED))
        wrong = ~member(false, np.concatenate([known, true]))

        pairs = np.concatenate([true, false[wrong]])
        weight = np.concatenate([np.ones(len(true)), weight[wrong]])
        order = np.argsort(pairs >> 32, kind="stable")
        pairs, query, target = pairs[order], pairs[order] >> 32, pairs[order] & 0xFFFFFFFF
        vocabulary, degrees = walker.view.vocabulary, entities.degrees[target]
        return pa.table(
            {
                "query": query.astype(np.int32),
                "source": pa.array(sources, pa.string()).take(query),
                "relation": pa.array([vocabulary.name(step) for step in steps]).take(query),
                "inverse": (steps[query] & 1).astype(bool),
                "target": pa.array(entities.ids[target], pa.string()),
                "label": order < len(true),
                "weight": weight[order].astype(np.float32),
                "paths": _paths_of(pairs, paths),
                "degrees": _lists(degrees.indptr, step=degrees.indices, degree=degrees.data),
            }
        )

    def _draw_others(
        self, walker: Walker, entities: Entities, chance: Array
    ) -> tuple[Ints, Entities]:
        query, draw = np.divmod(np.arange(len(chance) * UNREACHED), UNREACHED)
        drawn = (uniform(chance[query], draw) * len(self.entities)).astype(int)
        codes, entities = walker.locate(self.entities[drawn], entities)
        return pd.unique(pair_key(query, codes)), entities


def _draw_reached(paths: Paths, chance: Array) -> tuple[Ints, Floats]:
    """Well-connected targets are the hard ones, so they are drawn more often and weigh less."""
    pair, keys = paths.pairs
    query = keys >> 32
    pull = np.bincount(pair, np.sqrt(paths.probability) + np.sqrt(paths.backward))
    share = np.minimum(1, REACHED * pull / np.bincount(query, pull)[query])
    drawn = uniform(chance[query], paths.entities.hashes[keys & 0xFFFFFFFF]) < share
    return keys[drawn], 1 / share[drawn]


def _paths_of(pairs: Ints, paths: Paths) -> pa.Array:
    pair, keys = paths.pairs
    owner = pd.Index(pairs).get_indexer(pd.Index(keys))[pair]
    rows = np.flatnonzero(owner >= 0)
    rows = rows[np.argsort(owner[rows], kind="stable")]
    return _lists(
        offsets(np.bincount(owner[rows], minlength=len(pairs))),
        type=paths.type[rows],
        probability=paths.probability[rows],
        backward=paths.backward[rows],
    )


def _lists(starts: Ints, **fields: Array) -> pa.Array:
    items = pa.StructArray.from_arrays(list(fields.values()), list(fields))
    return pa.ListArray.from_arrays(starts.astype(np.int32), items)
