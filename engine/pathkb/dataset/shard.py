"""One shard of the export: some queries, each with its true and sampled false answers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from pathkb.arrays import member, mix, offsets, pair_key, uniform
from pathkb.dataset.manifest import Manifest
from pathkb.graph.catalogue import Catalogue
from pathkb.parallel import Shared
from pathkb.typing import Array, Floats, Ids, Ints
from pathkb.walk.paths import Pairs, Paths
from pathkb.walk.trie import Trie
from pathkb.walk.walker import Walker

# False answers for each query, drawn among the entities that its walks reach, among the answers of
# other queries, and among all. Without the second kind, the prior overrates popular answers.
REACHED, POPULAR, UNIFORM = 48, 24, 12


@dataclass(frozen=True, eq=False)
class Sampler(Shared):
    """For the queries of one fold."""

    manifest: Manifest
    trie: Trie
    everyone: Catalogue
    walker: Walker  # which hides the fold
    others: pd.DataFrame  # the step and target of the other folds' queries, sorted by step

    def shard(self, answers: pd.DataFrame) -> pa.Table:
        """`answers` has the query (from 0), source, step, target and label."""
        walker, manifest, queries = self.walker, self.manifest, answers.drop_duplicates("query")
        sources, steps = queries["source"].to_numpy(), queries["step"].to_numpy()
        paths, known, entities = walker.candidates(
            sources, steps, manifest.bounds, manifest.seed, self.trie
        )
        chance = mix(manifest.seed, entities.hashes(paths.target[: len(sources)]), steps)
        drawers, drawn, facts = self._draw(steps, chance)
        codes, entities = walker.locate(np.append(answers["target"].to_numpy(), drawn), entities)
        keys, label = (
            pair_key(np.append(answers["query"], drawers), codes),
            answers["label"].to_numpy(),
        )
        labelled = keys[: len(label)]
        pairs = paths.pairs(labelled[label], labelled[~label], known, keys[len(label) :])
        true, told, known, unwalked = pairs.others

        share = _pull(paths, pairs)
        chosen = uniform(chance[pairs.query], entities.hashes(pairs.target)) < share
        chosen[unwalked] = chosen[told] = True
        chosen[known], chosen[true] = False, True
        kept = np.flatnonzero(chosen)
        query, target = pairs.query[kept], pairs.target[kept]
        popularity = walker.degree(target, steps[query] ^ 1, entities) / facts[query].clip(1)
        missed = np.exp(-POPULAR * popularity - UNIFORM / len(self.everyone))
        weight = np.where(
            member(kept, np.append(true, told)), 1, 1 / (1 - missed * (1 - share[kept]))
        )

        vocabulary, degrees = walker.view.vocabulary, entities.degrees(target)
        return pa.table(
            {
                "query": query,
                "source": pa.array(sources, pa.string()).take(query),
                "relation": pa.array([vocabulary.name(step) for step in steps]).take(query),
                "inverse": (steps[query] & 1).astype(bool),
                "target": pa.array(entities.ids(target), pa.string()),
                "label": member(kept, true),
                "weight": weight.astype(np.float32),
                "paths": _paths_of(chosen, pairs.owner, paths),
                "degrees": _lists(degrees.indptr, step=degrees.indices, degree=degrees.data),
            }
        )

    def _draw(self, steps: Ints, chance: Array) -> tuple[Ints, Ids, Ints]:
        """Queries, a popular or a random entity for each; and how many facts each query drew on."""
        first, end = np.searchsorted(self.others["step"], [steps, steps + 1])
        query, draw = np.divmod(np.arange(len(steps) * (POPULAR + UNIFORM)), POPULAR + UNIFORM)
        luck = uniform(chance[query], draw)
        ids = self.everyone.ids((luck * len(self.everyone)).astype(int))
        popular = (draw < POPULAR) & (end > first)[query]
        rows = first[query] + (luck * (end - first)[query]).astype(int)
        ids[popular] = self.others["target"].to_numpy()[rows[popular]]
        return query, ids, end - first


def _pull(paths: Paths, pairs: Pairs) -> Floats:
    """Each pair's chance to be drawn as a reached one: well-connected targets are the hard ones."""
    strength = np.sqrt(paths.probability) + np.sqrt(paths.backward)
    pull = np.bincount(pairs.owner, strength, len(pairs.query))
    return np.minimum(1, REACHED * pull / np.bincount(pairs.query, pull)[pairs.query])


def _paths_of(kept: Array, owner: Ints, paths: Paths) -> pa.Array:
    rows = np.flatnonzero(kept[owner])
    place = (np.cumsum(kept) - 1).astype(np.uint16 if kept.sum() < 2**16 else int)[owner[rows]]
    rows = rows[np.argsort(place, kind="stable")]  # a radix sort, for 16 bits
    return _lists(
        offsets(np.bincount(place, minlength=kept.sum())),
        type=paths.type[rows],
        probability=paths.probability[rows],
        backward=paths.backward[rows],
        step=paths.open_step(rows),
    )


def _lists(starts: Ints, **fields: Array) -> pa.Array:
    items = pa.StructArray.from_arrays(list(fields.values()), list(fields))
    return pa.ListArray.from_arrays(starts.astype(np.int32), items)
