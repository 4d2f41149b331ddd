"""How a table is laid out, judged from its first lines: separator, header and columns."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from pathkb_loaders.records import Kind
from pathkb_loaders.source import MAX_LINE, Source

if TYPE_CHECKING:
    from _csv import Reader

SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}
_END = "(_?(id|entity|node))?"
HEADINGS = {
    "head": f"(head|subject|source|start|from){_END}",
    "relation": r"relation(ship)?(_?(id|type))?|predicate|type|rel|type\(\w+\)",
    "phrase": "phrase|text|mention|relation|predicate",
    "tail": f"(tail|object|target|end|to){_END}",
    "count": "count|frequency|freq",
    "id": "(entity_?)?id|entity|mid",
    "name": "(entity_?)?name|label|title",
}


@dataclass(frozen=True)
class Layout:
    separator: str
    quoted: bool
    positions: dict[str, int]  # of the kind's columns that the table has
    width: int
    header: list[str] | None = None
    header_line: int = 0


def split(lines: Iterable[str], separator: str, quoted: bool) -> "Reader":
    csv.field_size_limit(max(MAX_LINE, csv.field_size_limit()))
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    return csv.reader(
        lines, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True
    )


def find_columns(headings: Sequence[str], kind: Kind) -> dict[str, int] | None:
    """Where the kind's columns are, if these cells are a header."""
    cells = [re.sub(r"[\s-]+", "_", cell.strip().lower()).lstrip(":_") for cell in headings]
    positions = {}
    for column in kind.columns:
        fitting = [i for i, cell in enumerate(cells) if re.fullmatch(HEADINGS[column], cell)]
        if fitting:  # "head" goes before "source", which may then be a note of provenance
            positions[column] = min(fitting, key=lambda i: (cells[i] != column, i))
    return positions if set(kind.required) <= set(positions) and len(positions) > 1 else None


def detect(lines: Sequence[str], kind: Kind, source: Source) -> Layout:
    candidates = [(mark, _is_quoted(lines, mark)) for mark in SEPARATORS]
    for separator, quoted in candidates:
        if layout := _with_header(lines, separator, quoted, kind, source):
            return layout
    # Tabs are hardly ever data. Among the other marks, take the one that fits the most lines.
    tabbed = any("\t" in line.strip() for line in lines)
    separator, quoted = max(
        candidates[: 1 if tabbed else None],
        key=lambda candidate: sum(_is_record(row, kind) for _, row in _rows(lines, *candidate)),
    )
    positions = {column: i for i, column in enumerate(kind.columns)}
    return Layout(separator, quoted, positions, len(positions))


def _with_header(
    lines: Sequence[str], separator: str, quoted: bool, kind: Kind, source: Source
) -> Layout | None:
    record_above = 0
    for line, row in _rows(lines, separator, quoted):
        if positions := find_columns(row, kind):
            if record_above:
                raise source.error(
                    record_above,
                    f"this may be data or a title, as line {line} looks like a header. "
                    "Remove one of the two.",
                )
            return Layout(separator, quoted, positions, len(row), row, line)
        if not record_above and _is_record(row, kind):
            record_above = line
    return None


def _is_quoted(lines: Sequence[str], separator: str) -> bool:
    """TSV has no quoting, unless its writer put quotes around every field."""
    if separator != "\t":
        return True
    fields = next((line.strip().split("\t") for line in lines if "\t" in line.strip()), [""])
    return all(re.fullmatch('".*"', field) for field in fields)


def _is_record(row: Sequence[str], kind: Kind) -> bool:
    return (
        max(2, len(kind.required)) <= sum(bool(cell.strip()) for cell in row) <= len(kind.columns)
    )


def _rows(lines: Sequence[str], separator: str, quoted: bool) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(lines, 1):
        try:
            yield number, next(split([line], separator, quoted))
        except csv.Error:  # another separator's quoting, or a field of several lines
            continue
