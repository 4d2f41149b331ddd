"""DuckDB, for tables that need not fit in memory."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb
import psutil

from pathkb_cypher.errors import PathkbError

SHARE, LEAST = 1 / 6, 700  # of the machine's memory, and in megabytes; beyond it DuckDB spills


@contextlib.contextmanager
def scratch_database(folder: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    memory = max(LEAST, int(psutil.virtual_memory().total * SHARE / 10**6))
    config: dict[str, Any] = {"memory_limit": f"{memory}MB", "preserve_insertion_order": False}
    try:
        with duckdb.connect(folder / "scratch.duckdb", config=config) as connection:
            connection.execute("SET enable_progress_bar = false")
            yield connection
    except RuntimeError as error:  # how DuckDB reports a Ctrl-C
        raise error.__cause__ or error from None
    except (duckdb.OperationalError, duckdb.FatalException) as error:
        cause = str(error).splitlines()[0]
        raise PathkbError(
            f"The scratch tables in {folder} could not be written: {cause}"
        ) from error
