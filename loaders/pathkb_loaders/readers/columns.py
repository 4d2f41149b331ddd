"""Tables that come in columns: Parquet files and DataFrames."""

import contextlib
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pathkb_cypher.errors import PathkbError
from pathkb_loaders.readers.layout import find_columns
from pathkb_loaders.records import BATCH_ROWS, Batch, Kind, tidy
from pathkb_loaders.source import Source


def read_columns(source: Source, kind: Kind) -> Iterator[Batch]:
    source.unit = source.unit.replace("line", "row")
    row = 1
    try:
        for table in tables(source):
            columns = dict.fromkeys(kind.columns, pa.repeat("", len(table)))
            for column, position in _positions(table.column_names, kind, source).items():
                columns[column] = _as_text(table.column(position))
            records = pa.table({**columns, "line": np.arange(row, row + len(table))})
            joined = pc.binary_join_element_wise(*columns.values(), "")
            yield kind, records.filter(pc.not_equal(joined, ""))
            row += len(table)
    except (OSError, pa.ArrowException) as error:
        raise PathkbError(f"{source} cannot be read: {str(error).splitlines()[0]}") from error


def tables(source: Source) -> Iterator[pa.RecordBatch]:
    if not isinstance(source.content, pd.DataFrame):
        yield from pq.ParquetFile(source.content).iter_batches(BATCH_ROWS)
        return
    for start in range(0, len(source.content), BATCH_ROWS):
        # An empty cell turns a column of integers into floats; this turns them back.
        frame = source.content[start : start + BATCH_ROWS].convert_dtypes().astype("string")
        columns = [pa.array(column).cast(pa.string()) for _, column in frame.items()]
        yield from pa.table(columns, [str(name) for name in frame.columns]).to_batches()


def _as_text(column: pa.Array) -> pa.Array:
    if pa.types.is_floating(column.type):  # integers, from a table that had an empty cell
        with contextlib.suppress(pa.ArrowInvalid):
            column = column.cast(pa.int64())
    return tidy(column.cast(pa.string())).fill_null("")


def _positions(names: Sequence[str], kind: Kind, source: Source) -> dict[str, int]:
    if found := find_columns(names, kind):
        return found
    data = [i for i, name in enumerate(names) if not name.startswith("__index_level_")]
    fewest = max(min(2, len(kind.columns)), len(kind.required))
    if not fewest <= len(data) <= len(kind.columns):
        raise PathkbError(
            f"{source} has the columns {', '.join(names)}. "
            f"Name those to load {', '.join(kind.columns)}."
        )
    return dict(zip(kind.columns, data, strict=False))
