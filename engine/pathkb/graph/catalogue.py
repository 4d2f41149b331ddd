"""All the entities of a graph, with no Python object for any."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pathkb.arrays import spans, text_hash
from pathkb.compiled import compiled
from pathkb.files import mapped
from pathkb.parallel import Shared
from pathkb.typing import Array, Ids, Ints


@dataclass(frozen=True, eq=False)
class Catalogue(Shared):
    """Sorted ids. An entity's *code* is its place among them, so codes order as ids do."""

    starts: Ints  # of each id in `letters`, and the end of the last
    letters: Array  # UTF-8
    hashes: Array

    @classmethod
    def of(cls, ids: pa.Array, scratch: Path | None) -> "Catalogue":
        parts = (text_hash(ids[span].to_numpy(zero_copy_only=False)) for span in spans(len(ids)))
        hashes = np.concatenate([np.empty(0, np.uint64), *parts])
        return cls(*(mapped(array, scratch) for array in (*_spelled(ids), hashes)))

    def __len__(self) -> int:
        return len(self.hashes)

    def text(self, codes: Ints) -> pa.Array:
        buffers = map(pa.py_buffer, (self.starts, self.letters))
        return pa.LargeStringArray.from_buffers(len(self), *buffers).take(codes)

    def ids(self, codes: Ints) -> Ids:
        place, distinct = pd.factorize(codes.ravel())
        ids: Ids = self.text(distinct).to_numpy(zero_copy_only=False)
        return ids[place].reshape(codes.shape)

    def codes(self, ids: "Ids | pd.Series[Any]") -> Ints:
        """-1 for an id that is not here."""
        if not len(self) or not len(ids):
            return np.full(len(ids), -1, np.int32)
        wanted = pa.table({"id": ids})[0].combine_chunks().dictionary_encode()
        found = _search(self.starts, self.letters, *_spelled(wanted.dictionary))
        return np.asarray(found[wanted.indices.to_numpy()])


def _spelled(ids: pa.Array) -> tuple[Ints, Array]:
    _, starts, letters = ids.cast(pa.large_string()).buffers()
    return np.frombuffer(starts, np.int64)[: len(ids) + 1], np.frombuffer(letters or b"", np.uint8)


@compiled
def _search(starts: Array, letters: Array, wanted_starts: Array, wanted: Array) -> Array:
    found = np.full(len(wanted_starts) - 1, -1, np.int32)
    for row in range(len(found)):
        low, high = 0, len(starts) - 1
        while low < high:
            middle = (low + high) // 2
            here, there = starts[middle], wanted_starts[row]
            end, wanted_end = starts[middle + 1], wanted_starts[row + 1]
            while here < end and there < wanted_end and letters[here] == wanted[there]:
                here, there = here + 1, there + 1
            if here == end and there == wanted_end:
                found[row] = middle
                break
            if here == end or (there < wanted_end and letters[here] < wanted[there]):
                low = middle + 1
            else:
                high = middle
    return found


EMPTY = Catalogue(np.zeros(1, np.int64), np.empty(0, np.uint8), np.empty(0, np.uint64))
