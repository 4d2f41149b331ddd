"""The three kinds of record that readers give, and what makes one fit to be stored."""

from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from pathkb_cypher.schema import Schema
from pathkb_loaders.source import Source

MAX_FIELD = 4_000  # bytes; Neo4j's index refuses keys of about twice that


@dataclass(frozen=True)
class Kind:
    table: str
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()

    @property
    def columns(self) -> tuple[str, ...]:
        return self.required + self.optional


FACTS = Kind("facts", ("head", "relation", "tail"))
MENTIONS = Kind("mentions", ("head", "phrase", "tail"), ("count",))
NAMES = Kind("names", ("id",), ("name",))


def check(records: pa.Table, kind: Kind, source: Source) -> None:
    """Raise for the first unfit record. `records` has the kind's columns as text, and `line`."""
    first = [(pc.index(unfit, True).as_py(), cause) for unfit, cause in _faults(records, kind)]
    if found := [fault for fault in first if fault[0] >= 0]:
        row, cause = min(found)
        raise source.error(records["line"][row].as_py(), cause)


def _faults(records: pa.Table, kind: Kind) -> Iterator[tuple[pa.ChunkedArray, str]]:
    for column in kind.required:
        yield pc.equal(records[column], ""), f"the {column} is empty."
    for column in kind.columns:
        too_long = pc.greater(pc.binary_length(records[column]), MAX_FIELD)
        yield too_long, f"the {column} is over the limit of {MAX_FIELD:,} bytes."
        yield pc.match_substring(records[column], "\0"), f"the {column} has a NUL character."
    if kind is FACTS:
        for reserved in (Schema.mention, Schema.inferred):
            cause = f"pathkb keeps the relation name {reserved} for its own edges. Rename yours."
            yield pc.equal(records["relation"], reserved), cause
    if kind is MENTIONS:
        whole = pc.match_substring_regex(records["count"], r"^(0*[1-9]\d{0,11}(\.0+)?)?$")
        yield pc.invert(whole), "the count is not a whole number from 1 up."
