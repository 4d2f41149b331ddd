"""The export on disk. docs/formats.md describes it."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from pathkb.dataset.manifest import Manifest
from pathkb.files import read_json, reading, write_json
from pathkb.typing import Edges, Facts, Scan
from pathkb.walk.trie import Trie
from pathkb_cypher.errors import PathkbError

FORMAT = 2
CONTENTS = {"manifest.json", "types.parquet", "folds.parquet", "edges.parquet", "paths"}
_EDGES = pa.schema({"head": "string", "relation": "string", "tail": "string", "text": "bool"})


@dataclass(frozen=True, eq=False)
class Dataset:
    folder: Path
    manifest: Manifest
    trie: Trie
    folds: Facts
    queries: list[int]  # in each shard

    @classmethod
    def open(cls, folder: Path) -> "Dataset":
        with reading(folder, "path export"):
            content = read_json(folder / "manifest.json", FORMAT)
            queries = content.pop("queries")
            types = pd.read_parquet(folder / "types.parquet", columns=["parent", "step"])
            trie = Trie(types["parent"].to_numpy(copy=True), types["step"].to_numpy(copy=True))
            folds = pd.read_parquet(folder / "folds.parquet")
            return cls(folder, Manifest.parse(content), trie, folds, queries)

    def save(self) -> None:
        trie, vocabulary = self.trie, self.manifest.vocabulary
        types = {"parent": trie.parent, "step": trie.step, "path": trie.describe(vocabulary)}
        _write(pa.table({"type": range(len(trie)), **types}), self.folder / "types.parquet")
        _write(
            pa.Table.from_pandas(self.folds, preserve_index=False), self.folder / "folds.parquet"
        )
        content = {"queries": self.queries, **asdict(self.manifest)}
        write_json(self.folder / "manifest.json", FORMAT, content)

    def shard(self, number: int) -> pa.Table:
        with reading(self.folder, "path export"):
            return _open(_shard_file(self.folder, number)).read(use_threads=False).combine_chunks()

    def scan_edges(self) -> Iterator[Edges]:
        with reading(self.folder, "path export"):
            for batch in _open(self.folder / "edges.parquet").iter_batches(500_000):
                yield batch.to_pandas()


def encode_shard(shard: pa.Table) -> pa.Buffer:
    """Apart from writing it, which a worker on another machine cannot do."""
    _write(shard, content := pa.BufferOutputStream())
    return content.getvalue()


def write_shard(folder: Path, number: int, content: pa.Buffer) -> None:
    (folder / "paths").mkdir(exist_ok=True)
    _shard_file(folder, number).write_bytes(content)


def write_edges(folder: Path, scan: Scan) -> None:
    with pq.ParquetWriter(folder / "edges.parquet", _EDGES, write_page_checksum=True) as writer:
        for edges in scan():
            writer.write_table(pa.Table.from_pandas(edges, _EDGES, preserve_index=False))


def check_replaceable(folder: Path) -> None:
    """An export takes the place of an earlier one, and of nothing else."""
    if folder.exists() and {entry.name for entry in folder.iterdir()} not in (set(), CONTENTS):
        raise PathkbError(f"{folder} holds other files than a path export. Choose a new folder.")


def _shard_file(folder: Path, number: int) -> Path:
    return folder / "paths" / f"{number:05}.parquet"


def _write(table: pa.Table, path: Path | pa.NativeFile) -> None:
    pq.write_table(
        table,
        path,
        compression="lz4",
        use_dictionary=["source", "relation"],
        write_page_checksum=True,
    )


def _open(path: Path) -> pq.ParquetFile:
    return pq.ParquetFile(path, page_checksum_verification=True)
