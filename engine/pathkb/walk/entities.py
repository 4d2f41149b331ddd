"""The vocabulary of entities in which a walk is written."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import sparse

from pathkb.arrays import text_hash
from pathkb.graph.catalogue import Catalogue
from pathkb.typing import Array, Ids, Ints, Sparse


class Entities:
    """A snapshot's entities, and then those that were met since. A *code* is a position among
    them, and means nothing elsewhere. Nothing here takes time for all the stored ones."""

    def __init__(
        self,
        stored: Catalogue,
        stored_degrees: Sparse,
        met: tuple[Ids, Array, Sparse] | None = None,
    ) -> None:
        self.stored, self.stored_degrees = stored, stored_degrees
        self._ids: Ids = met[0] if met else np.empty(0, object)
        self._hashes, self._degrees = met[1:] if met else (stored.hashes[:0], stored_degrees[:0])
        self._index = pd.Index(self._ids, dtype=object)
        self._index.get_indexer(self._index[:1])  # builds its hash table, unsafely among threads

    def __len__(self) -> int:
        return len(self.stored) + len(self._ids)

    def codes(self, ids: Ids) -> Ints:
        """-1 for an id that is not here."""
        codes = self.stored.codes(ids)
        if len(self._ids):
            place = self._index.get_indexer(pd.Index(ids, dtype=object))
            codes[place >= 0] = len(self.stored) + place[place >= 0]
        return codes

    def ids(self, codes: Ints) -> Ids:
        return self._pick(codes, self.stored.ids, self._ids)

    def hashes(self, codes: Ints) -> Array:
        return self._pick(codes, self.stored.hashes.take, self._hashes)

    def degrees(self, codes: Ints) -> Sparse:
        """[codes, steps]: the number of exits."""
        met = codes >= len(self.stored)
        if met.all():
            return self._degrees[codes - len(self.stored)]
        rows = self.stored_degrees[codes[~met]]
        rows.eliminate_zeros()  # the steps whose every exit is hidden
        if not met.any():
            return rows
        rows = sparse.vstack([rows, self._degrees[codes[met] - len(self.stored)]], format="csr")
        return rows[np.argsort(np.argsort(met, kind="stable"))]

    def extended(self, ids: Ids, degrees: Sparse) -> "Entities":
        """Codes stay as they are."""
        met = (
            np.concatenate([self._ids, ids]),
            np.concatenate([self._hashes, text_hash(ids)]),
            sparse.vstack([self._degrees, degrees], format="csr"),
        )
        return Entities(self.stored, self.stored_degrees, met)

    def _pick(self, codes: Ints, stored: Callable[[Ints], Array], others: Array) -> Array:
        if not len(others):
            return stored(codes)
        met = codes >= len(self.stored)
        values = others[np.where(met, codes - len(self.stored), 0)]
        values[~met] = stored(codes[~met])
        return values
