"""The checked records of one load, kept on disk, with duplicates merged."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from pathkb_cypher.errors import PathkbError
from pathkb_loaders.records import FACTS, MENTIONS, NAMES, Kind

MEMORY = "700MB"  # beyond this DuckDB spills to disk

_MERGED = {
    "entities": """
        SELECT head AS id FROM facts UNION SELECT tail FROM facts
        UNION SELECT head FROM mentions UNION SELECT tail FROM mentions""",
    "facts": "SELECT DISTINCT head, relation, tail FROM facts",
    # A file is known by a digest of what it says, whatever its name, order or compression.
    "mentions": """
        WITH counted AS (
            SELECT file, head, phrase, tail,
                   sum(if(count = '', 1, split_part(count, '.', 1)::BIGINT))::BIGINT AS count
            FROM mentions GROUP BY ALL),
        digests AS (
            SELECT file, left(md5(sum(
                ('0x' || left(md5(concat_ws(chr(9), head, phrase, tail, count)), 15))::BIGINT
            )::TEXT), 16) AS source
            FROM counted GROUP BY file)
        SELECT DISTINCT source, head, phrase, tail, count FROM counted JOIN digests USING (file)""",
    "names": """
        SELECT id, arg_min(name, (file, line)) AS name FROM names WHERE name <> '' GROUP BY id""",
}


class Staging:
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._sql = connection
        for kind in (FACTS, MENTIONS, NAMES):
            columns = ", ".join(f"{column} TEXT" for column in kind.columns)
            self._sql.execute(f"CREATE TABLE {kind.table} (file INT, line BIGINT, {columns})")

    def add(self, file: int, kind: Kind, records: pa.Table) -> None:
        self._sql.register("batch", records)
        self._sql.execute(
            f"INSERT INTO {kind.table} BY NAME SELECT ? AS file, * FROM batch", [file]
        )

    def merge(self) -> None:
        for table, query in _MERGED.items():
            self._sql.execute(f"CREATE TABLE merged_{table} AS {query}")

    def count(self, table: str) -> int:
        return int(self._sql.execute(f"SELECT count(*) FROM {table}").fetchall()[0][0])

    def relations(self) -> set[str]:
        return {
            row[0] for row in self._sql.execute("SELECT DISTINCT relation FROM facts").fetchall()
        }

    def batches(self, table: str, size: int) -> Iterator[dict[str, list[Any]]]:
        """Merged rows as parallel lists, sorted so that Neo4j writes neighbouring pages."""
        rows = self._sql.sql(f"SELECT * FROM merged_{table} ORDER BY ALL")
        for batch in rows.to_arrow_reader(size):
            yield batch.to_pydict()


@contextlib.contextmanager
def staging(scratch: Path) -> Iterator[Staging]:
    config: dict[str, Any] = {"memory_limit": MEMORY, "preserve_insertion_order": False}
    try:
        with duckdb.connect(scratch / "staging.duckdb", config=config) as connection:
            connection.execute("SET enable_progress_bar = false")
            yield Staging(connection)
    except RuntimeError as error:  # how DuckDB reports a Ctrl-C
        raise error.__cause__ or error from None
    except duckdb.OperationalError as error:
        cause = str(error).splitlines()[0]
        raise PathkbError(f"The input could not be staged in {scratch}: {cause}") from error
