"""A run's edges wait on disk, so that memory does not grow with them."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa

from pathkb.files import file_digest
from pathkb_cypher.run import BATCH

_TEXT, _TEXTS = pa.string(), pa.list_(pa.string())
EDGES = pa.schema(
    {
        **dict.fromkeys(("head", "relation", "tail"), _TEXT),
        "confidence": pa.float64(),
        "evidence": _TEXTS,
        **dict.fromkeys(("head_name", "tail_name"), _TEXT),
        **dict.fromkeys(("via", "steps"), _TEXTS),
    }
)


def write_spool(tables: Iterable[pd.DataFrame], path: Path) -> None:
    with pa.ipc.new_file(path, EDGES, options=pa.ipc.IpcWriteOptions(compression="zstd")) as writer:
        pending = EDGES.empty_table()
        for table in filter(len, tables):
            rows = pa.Table.from_pandas(table, EDGES, preserve_index=False, nthreads=1)
            pending = pa.concat_tables([pending, rows])
            if len(pending) >= BATCH:
                writer.write_table(pending.combine_chunks(), 2 * BATCH)
                pending = EDGES.empty_table()
        writer.write_table(pending.combine_chunks())


class Spool:
    """It holds its file open, so the file may be removed."""

    def __init__(self, path: Path) -> None:
        self._reader, self.digest = pa.ipc.open_file(pa.OSFile(str(path))), file_digest(path)

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        return map(self._reader.get_batch, range(self._reader.num_record_batches))


def as_frame(batches: Iterable[pa.RecordBatch], schema: pa.Schema) -> pd.DataFrame:
    """With Python lists in its cells, where Arrow would put arrays."""
    table = pa.Table.from_batches(batches, schema)
    lists = [field.name for field in schema if field.type == _TEXTS]
    frame: pd.DataFrame = table.drop_columns(lists).to_pandas()
    cells = {name: pd.Series(table[name].to_pylist(), dtype=object) for name in lists}
    return frame.assign(**cells)[list(schema.names)]
