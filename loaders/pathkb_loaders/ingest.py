"""Loading: read and check all the input, and only then write it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import neo4j
import pandas as pd
import pyarrow as pa

from pathkb_cypher.database import Database
from pathkb_cypher.errors import PathkbError
from pathkb_cypher.progress import track
from pathkb_loaders.records import FACTS, Kind
from pathkb_loaders.source import Source
from pathkb_loaders.staging import Staging, staging
from pathkb_loaders.table import read_table

BATCH = 10_000
MAX_RELATIONS = 30_000  # Neo4j holds 65,536 types, never frees one, and slows with their square


@dataclass
class LoadSummary:
    """What was read, and how much of it was new to the graph."""

    entities: int = 0
    new_entities: int = 0
    relations: int = 0
    facts: int = 0
    new_facts: int = 0
    duplicate_facts: int = 0
    mentions: int = 0
    new_mentions: int = 0
    names: int = 0
    new_names: int = 0
    unmatched_names: int = 0


def load(
    inputs: Sequence[tuple[Kind, Source]], scratch: Path, connect: Callable[[], Database]
) -> LoadSummary:
    """`connect` is called once the input is known to be good."""
    with staging(scratch) as staged:
        summary = _stage(inputs, staged)
        _write(staged, summary, connect())
    return summary


def read_facts(source: Source) -> pd.DataFrame:
    """The facts of a file, in memory: for validation and test facts."""
    facts: pd.DataFrame = pa.concat_tables(read_table(source, FACTS)).to_pandas()
    if facts.empty:
        raise PathkbError(f"{source} holds no facts.")
    return facts


def _stage(inputs: Sequence[tuple[Kind, Source]], staged: Staging) -> LoadSummary:
    for file, (kind, source) in enumerate(inputs):
        for records in track(read_table(source, kind), f"Checking {source}", size=len):
            staged.add(file, kind, records)
    staged.merge()
    counts = ("entities", "facts", "mentions", "names")
    summary = LoadSummary(**{table: staged.count(f"merged_{table}") for table in counts})
    summary.relations = len(staged.relations())
    summary.duplicate_facts = staged.count("facts") - summary.facts
    return summary


def _write(staged: Staging, summary: LoadSummary, db: Database) -> None:
    """Write what is staged, and count what was new in `summary`."""

    def batches(table: str) -> Iterator[dict[str, list[Any]]]:
        total = -(-getattr(summary, table) // BATCH)
        return track(staged.batches(table, BATCH), f"Writing {table}", total)

    _check_relation_count(staged, db)
    with db.sole_writer():
        for batch in batches("entities"):
            summary.new_entities += db.write("load_entities", **batch).nodes_created
        for batch in _small_first(batches("facts")):
            summary.new_facts += db.write("load_facts", _check_types, **batch).relationships_created
        for batch in batches("mentions"):
            summary.new_mentions += db.write("load_mentions", **batch).relationships_created
        for batch in batches("names"):
            summary.new_names += db.write("load_names", **batch).properties_set
            summary.unmatched_names += len(batch["id"]) - len(db.read("names", ids=batch["id"])[0])


def _small_first(batches: Iterator[dict[str, list[Any]]]) -> Iterator[dict[str, list[Any]]]:
    """On an empty graph Neo4j plans to scan all relationships for each row, and keeps that plan
    for ten seconds. It plans anew for longer lists, so a few rows go ahead of the rest."""
    for first in islice(batches, 1):
        yield {column: values[:100] for column, values in first.items()}
        yield {column: values[100:] for column, values in first.items()}
    yield from batches


def _check_relation_count(staged: Staging, db: Database) -> None:
    count = len(staged.relations() | set(db.read("relation_types")["types"]))
    if count > MAX_RELATIONS:
        raise PathkbError(
            f"The graph would have {count:,} relations, over the limit of {MAX_RELATIONS:,}. "
            "If they are phrases, load the file with --text."
        )


def _check_types(row: neo4j.Record) -> None:
    if row["mistyped"]:  # neo4j/neo4j#13597
        raise PathkbError(
            "This Neo4j release gives new relationships the wrong type, so they were not kept. "
            "Upgrade it to its latest patch."
        )
