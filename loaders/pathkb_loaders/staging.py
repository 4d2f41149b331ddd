"""The checked records of one load, kept on disk, with duplicates merged."""

import contextlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import duckdb
import psutil
import pyarrow as pa

from pathkb_cypher.errors import PathkbError
from pathkb_loaders.records import EXTRACTIONS, FACTS, MENTIONS, NAMES, Kind

SHARE, LEAST = 1 / 6, 700  # of the machine's memory, and in megabytes; beyond it DuckDB spills

# A file is known by a digest of what it says, whatever its name, order or compression.
_COUNTED = """
    WITH counted AS (
        SELECT file, head, phrase, tail,
               sum(if(count = '', 1, split_part(count, '.', 1)::BIGINT))::BIGINT AS count
        FROM {table} GROUP BY ALL),
    digests AS (
        SELECT file, left(md5(sum(
            ('0x' || left(md5(concat_ws(chr(9), head, phrase, tail, count)), 15))::BIGINT
        )::TEXT), 16) AS source
        FROM counted GROUP BY file)
    SELECT DISTINCT source, head, phrase, tail, count FROM counted JOIN digests USING (file)"""

_MERGE = f"""
    CREATE TABLE merged_facts AS SELECT DISTINCT head, relation, tail FROM facts;

    CREATE TABLE merged_names AS
    SELECT id, arg_min(name, (file, line)) AS name FROM names WHERE name <> '' GROUP BY id;

    CREATE TABLE merged_entities AS
    SELECT head AS id FROM facts UNION SELECT tail FROM facts
    UNION SELECT head FROM mentions UNION SELECT tail FROM mentions;

    -- The names that exactly one entity will have after this load. One with none goes by its id.
    CREATE VIEW links AS
    SELECT lower(coalesce(merged_names.name, stored.name, id)) AS name, any_value(id) AS id
    FROM merged_entities FULL JOIN stored USING (id) LEFT JOIN merged_names USING (id)
    WHERE EXISTS (FROM extractions) GROUP BY 1 HAVING count(*) = 1;

    CREATE TABLE linked AS
    SELECT source, heads.id AS head, phrase, tails.id AS tail, count
    FROM ({_COUNTED.format(table="extractions")}) AS named
    LEFT JOIN links AS heads ON heads.name = lower(named.head)
    LEFT JOIN links AS tails ON tails.name = lower(named.tail);

    CREATE VIEW unlinked AS FROM linked WHERE head IS NULL OR tail IS NULL;

    CREATE TABLE merged_mentions AS
    SELECT head, phrase, tail, source, sum(count)::BIGINT AS count
    FROM (({_COUNTED.format(table="mentions")}) UNION ALL FROM linked)
    WHERE head IS NOT NULL AND tail IS NOT NULL GROUP BY ALL;

    CREATE VIEW mention_edges AS
    SELECT head, phrase, tail, sum(count)::BIGINT AS count,
           string_agg(source, ';' ORDER BY source) AS sources
    FROM merged_mentions GROUP BY ALL;"""

# The files of Neo4j's importer, with its headers.
_IMPORT = {
    "entities": 'SELECT id AS "id:ID", name FROM merged_entities LEFT JOIN merged_names USING (id)',
    "facts": """SELECT head AS ":START_ID", relation AS ":TYPE", tail AS ":END_ID"
        FROM merged_facts""",
    "mentions": """SELECT head AS ":START_ID", tail AS ":END_ID", phrase, count AS "count:long",
        sources AS "sources:string[]" FROM mention_edges""",
}


class Staging:
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._sql = connection
        for kind in (FACTS, MENTIONS, EXTRACTIONS, NAMES):
            columns = ", ".join(f"{column} TEXT" for column in kind.columns)
            self._sql.execute(f"CREATE TABLE {kind.table} (file INT, line BIGINT, {columns})")
        self._sql.execute("CREATE TABLE stored (id TEXT, name TEXT)")

    def add(self, file: int, kind: Kind, records: pa.Table) -> None:
        self._sql.register("batch", records)
        self._sql.execute(
            f"INSERT INTO {kind.table} BY NAME SELECT ? AS file, * FROM batch", [file]
        )

    def merge(self, stored: Iterable[pa.Table]) -> None:
        """`stored` has the ids and names in the graph. It is read only to link by name."""
        for names in stored if self.count("extractions") else ():
            self._sql.register("batch", names)
            self._sql.execute("INSERT INTO stored FROM batch")
        self._sql.execute(_MERGE)

    def count(self, table: str) -> int:
        return int(self._sql.execute(f"SELECT count(*) FROM {table}").fetchall()[0][0])

    def relations(self) -> set[str]:
        return {
            row[0] for row in self._sql.execute("SELECT DISTINCT relation FROM facts").fetchall()
        }

    def matched_names(self) -> int:
        return self.count("merged_names JOIN merged_entities USING (id)")

    def batches(self, table: str, size: int) -> Iterator[dict[str, list[Any]]]:
        """Merged rows as parallel lists, sorted so that Neo4j writes neighbouring pages."""
        rows = self._sql.sql(f"SELECT * FROM merged_{table} ORDER BY ALL")
        for batch in rows.to_arrow_reader(size):
            yield batch.to_pydict()

    def write_csv(self, folder: Path) -> None:
        for name, query in _IMPORT.items():
            self._sql.sql(query).write_csv(str(folder / f"{name}.csv"), header=True, quoting="all")


@contextlib.contextmanager
def staging(scratch: Path) -> Iterator[Staging]:
    memory = max(LEAST, int(psutil.virtual_memory().total * SHARE / 10**6))
    config: dict[str, Any] = {"memory_limit": f"{memory}MB", "preserve_insertion_order": False}
    try:
        with duckdb.connect(scratch / "staging.duckdb", config=config) as connection:
            connection.execute("SET enable_progress_bar = false")
            yield Staging(connection)
    except RuntimeError as error:  # how DuckDB reports a Ctrl-C
        raise error.__cause__ or error from None
    except (duckdb.OperationalError, duckdb.FatalException) as error:
        cause = str(error).splitlines()[0]
        raise PathkbError(f"The input could not be staged in {scratch}: {cause}") from error
