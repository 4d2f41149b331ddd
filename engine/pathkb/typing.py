"""Names for the values that cross the stages."""

from collections.abc import Callable, Iterable
from os import PathLike
from typing import Any, Literal, TypeAlias

import numpy as np
import numpy.typing as npt
import pandas as pd

Array: TypeAlias = npt.NDArray[Any]
Ints: TypeAlias = npt.NDArray[np.integer[Any]]
Floats: TypeAlias = npt.NDArray[np.floating[Any]]
Ids: TypeAlias = npt.NDArray[np.object_]  # entities by their text id
Sparse: TypeAlias = Any  # scipy.sparse.csr_array

Facts: TypeAlias = pd.DataFrame  # head, relation, tail
Labelled: TypeAlias = pd.DataFrame  # the same and `label`, which is true for a true pair
Edges: TypeAlias = (
    pd.DataFrame
)  # the first three and `text`, which is true if the relation is a phrase
Scan: TypeAlias = Callable[[], Iterable[Edges]]  # each call reads all edges, in chunks

File: TypeAlias = str | PathLike[str]
WalkerName: TypeAlias = Literal["auto", "cypher", "snapshot"]
