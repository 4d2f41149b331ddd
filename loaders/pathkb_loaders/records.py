"""The kinds of record that readers give, and what makes one fit to be stored."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pathkb_cypher.schema import Schema
from pathkb_loaders.source import Source

MAX_FIELD = 4_000  # bytes; Neo4j's index refuses keys of about twice that
BATCH_ROWS = 20_000


class Kind(NamedTuple):
    table: str
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()

    @property
    def columns(self) -> tuple[str, ...]:
        return self.required + self.optional


FACTS = Kind("facts", ("head", "relation", "tail"))
MENTIONS = Kind("mentions", ("head", "phrase", "tail"), ("count",))
EXTRACTIONS = MENTIONS._replace(table="extractions")  # whose head and tail are names, not ids
NAMES = Kind("names", ("id",), ("name",))
PAIRS = Kind("pairs", (*FACTS.required, "label"))  # for training and testing; never loaded
ENTITIES = Kind("entities", ("id",))
VERDICTS = Kind("triples", FACTS.required, ("verdict", "why"))
LABELS = {
    **dict.fromkeys(("1", "+1", "1.0", "+", "true", "yes"), True),
    **dict.fromkeys(("0", "-1", "0.0", "-1.0", "-", "false", "no"), False),
}

Batch: TypeAlias = tuple[Kind, pa.Table]  # the kind's columns as text, and `line`
Record: TypeAlias = tuple[Kind, int, tuple[str, ...]]  # with its line


def batched(records: Iterable[Record]) -> Iterator[Batch]:
    # Flat lists, since keeping a tuple for each record busies the garbage collector.
    pending: dict[Kind, tuple[list[int], list[str]]] = defaultdict(lambda: ([], []))
    for kind, line, fields in records:
        lines, cells = pending[kind]
        lines.append(line)
        cells += fields
        if len(lines) == BATCH_ROWS:
            yield _batch(kind, *pending.pop(kind))
    yield from (_batch(kind, *rest) for kind, rest in pending.items())


def _batch(kind: Kind, lines: list[int], cells: list[str]) -> Batch:
    width = len(kind.columns)
    columns = {name: pa.array(cells[i::width], pa.string()) for i, name in enumerate(kind.columns)}
    return kind, pa.table({**columns, "line": pa.array(lines, pa.int64())})


def tidy(cells: pa.Array) -> pa.Array:
    """Without the space around a cell, or the no-break spaces that spreadsheets put in."""
    if _may_hold(cells, "\u00a0"):
        cells = pc.replace_substring(cells, "\u00a0", " ")
    return pc.utf8_trim_whitespace(cells)


def _may_hold(cells: pa.Array, text: str) -> bool:
    """One search of all the cells' bytes, which is far quicker than one for each cell."""
    return text.encode() in bytes(cells.buffers()[2] or b"")


def checked(records: pa.Table, kind: Kind, source: Source, schema: Schema) -> pa.Table:
    """The fit records. The others are rejected, in the order of their lines."""
    causes: dict[int, str] = {}
    for unfit, cause in _faults(records, kind, schema):
        causes = dict.fromkeys(np.flatnonzero(unfit).tolist(), cause) | causes
    return without(records, causes, source)


def without(records: pa.Table, causes: dict[int, str], source: Source) -> pa.Table:
    for row in sorted(causes):
        source.reject(records["line"][row].as_py(), causes[row])
    return records.take(np.delete(np.arange(len(records)), list(causes))) if causes else records


def _faults(records: pa.Table, kind: Kind, schema: Schema) -> Iterator[tuple[pa.Array, str]]:
    for column in kind.required:
        yield pc.equal(records[column], ""), f"the {column} is empty."
    for column in kind.columns:
        too_long = pc.greater(pc.binary_length(records[column]), MAX_FIELD)
        yield too_long, f"the {column} is over the limit of {MAX_FIELD:,} bytes."
        if any(_may_hold(chunk, "\0") for chunk in records[column].chunks):
            yield pc.match_substring(records[column], "\0"), f"the {column} has a NUL character."
    if kind is FACTS:
        for reserved in (schema.mention, schema.inferred):
            cause = f"pathkb keeps the relation name {reserved} for its own edges. Rename yours."
            yield pc.equal(records["relation"], reserved), cause
    if kind is PAIRS:
        known = pc.is_in(pc.utf8_lower(records["label"]), pa.array(list(LABELS)))
        yield pc.invert(known), "the label is not 1 for true, or 0 or -1 for false."
    if "count" in kind.columns:
        whole = pc.match_substring_regex(records["count"], r"^(0*[1-9]\d{0,11}(\.00?)?)?$")
        yield pc.invert(whole), "the count is not a whole number from 1 up, in plain digits."
