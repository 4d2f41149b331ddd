"""Staged records into Neo4j. Each writer counts in the summary what it changed."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from pathkb_cypher.database import Database, check_types
from pathkb_cypher.progress import track
from pathkb_loaders.staging import Staging
from pathkb_loaders.summary import LoadSummary

BATCH = 10_000

Columns = dict[str, list[Any]]


def write_batches(staged: Staging, summary: LoadSummary, db: Database) -> None:
    summary.method = "batches"
    with db.sole_writer():
        for batch in _batches(staged, "entities"):
            summary.new_entities += db.write("load_entities", **batch).nodes_created
        for batch in _small_first(_batches(staged, "facts")):
            summary.new_facts += db.write("load_facts", check_types, **batch).relationships_created
        for batch in _batches(staged, "mentions"):
            summary.new_mentions += db.write("load_mentions", **batch).relationships_created
        for batch in _batches(staged, "names"):
            summary.new_names += db.write("load_names", **batch).properties_set
            summary.unmatched_names += len(batch["id"]) - len(db.read("names", ids=batch["id"])[0])


def remove_facts(staged: Staging, summary: LoadSummary, db: Database) -> None:
    summary.method = "removal"
    with db.sole_writer():
        for batch in _batches(staged, "facts"):
            summary.removed_facts += db.write("remove_facts", **batch).relationships_deleted


def _batches(staged: Staging, table: str) -> Iterator[Columns]:
    total = -(-staged.count(f"merged_{table}") // BATCH)
    return track(staged.batches(table, BATCH), f"Writing {table}", total)


def _small_first(batches: Iterator[Columns]) -> Iterator[Columns]:
    """On an empty graph Neo4j plans to scan all relationships for each row, and keeps that plan
    for ten seconds. It plans anew for longer lists, so a few rows go ahead of the rest."""
    for first in islice(batches, 1):
        yield {column: values[:100] for column, values in first.items()}
        yield {column: values[100:] for column, values in first.items()}
    yield from batches
