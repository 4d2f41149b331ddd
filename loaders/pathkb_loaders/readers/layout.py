"""How a table is laid out, judged from its first lines: separator, header and columns."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from pathkb_loaders.records import FACTS, Kind
from pathkb_loaders.source import MAX_LINE, Source

if TYPE_CHECKING:
    from _csv import Reader

SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}
_END = r"(_?(id|entity|node))?(\(\w+\))?"
HEADINGS = {
    "head": f"(head|subject|subj|source|src|start|from){_END}|entity_?1",
    "relation": r"rel(ation(ship)?)?(_?(id|type))?|pred(icate)?|property|label"
    r"|(edge_?)?type(\(\w+\))?",
    "phrase": "phrase|text|mention|relation|predicate",
    "tail": f"(tail|object|obj|target|dst|destination|end|to){_END}|entity_?2",
    "label": "label|truth|(is_?)?true|class|gold",
    "verdict": "verdict|decision|review",
    "why": "why|reason|note|comment",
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
    literals: bool = False  # Neo4j Browser leaves Cypher's quotes on each field


def split(lines: Iterable[str], separator: str, quoted: bool) -> "Reader":
    csv.field_size_limit(max(MAX_LINE, csv.field_size_limit()))
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    return csv.reader(
        lines, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True
    )


def find_columns(headings: Sequence[str], kind: Kind) -> dict[str, int] | None:
    """Where the kind's columns are, if these cells are a header."""
    cells = [plain_heading(cell) for cell in headings]
    positions: dict[str, int] = {}
    for column in sorted(kind.columns, key=lambda column: column != "label"):
        fitting = [i for i, cell in enumerate(cells) if re.fullmatch(HEADINGS[column], cell)]
        fitting = [i for i in fitting if i not in positions.values()]
        if fitting:  # "head" goes before "source", which may then be a note of provenance
            positions[column] = min(fitting, key=lambda i: (cells[i] != column, i))
    if set(kind.required) <= set(positions) and len(positions) >= min(2, len(kind.columns)):
        return positions
    # What RETURN a.name, type(r), b.name exports; and what pandas does with unnamed columns.
    if kind is FACTS and re.fullmatch(r"\w+\.\w+ type\(\w+\) \w+\.\w+", " ".join(cells)):
        return {"head": 0, "relation": 1, "tail": 2}
    if cells == ["", *map(str, range(len(cells) - 1))] and _is_record(cells, kind):
        return dict(zip(kind.columns, range(1, len(cells)), strict=False))
    return None


def detect(source: Source, kind: Kind) -> Layout:
    lines = source.sample
    marks = {"tsv": "\t", "csv": ",;|"}.get(source.options.format or "", "".join(SEPARATORS))
    layouts = [_layout(lines, mark, kind) for mark in marks]
    if layout := next((layout for layout in layouts if layout.header), None):
        for line, row in _rows(lines[: layout.header_line - 1], layout):
            if len(row) == layout.width and all(row[i].strip() for i in layout.positions.values()):
                cause = f"this may be data or a title, as line {layout.header_line} is a header."
                raise source.error(line, f"{cause} Remove one of the two.")
        fields = [cell for _, row in _rows(lines[layout.header_line :], layout) for cell in row]
        return replace(layout, literals=layout.quoted and _all_in_quotes(fields))
    _refuse_partial_header(source, layouts, kind)
    # Commas are often data, and tabs hardly ever. Else take the mark that fits the most lines.
    if marks[0] == "\t" and any("\t" in line.strip() for line in lines):
        return layouts[0]
    return max(layouts, key=lambda one: sum(_is_record(row, kind) for _, row in _rows(lines, one)))


def _refuse_partial_header(source: Source, layouts: Sequence[Layout], kind: Kind) -> None:
    """It would otherwise be loaded as a record, and its columns taken in the wrong order."""
    for layout in layouts:
        line, row = next(
            (found for found in _rows(source.sample, layout) if any(found[1])), (0, [])
        )
        known = [
            {c for c in HEADINGS if re.fullmatch(HEADINGS[c], plain_heading(cell))} for cell in row
        ]
        named = set[str]().union(*known)
        if {"head", "tail"} <= named or (len(row) > 1 and all(known) and "head" in named):
            lacking = [column for column in kind.columns if column not in named] or kind.columns
            cause = f"this header has no column named {lacking[0]}."
            raise source.error(line, f"{cause} If it is data, put a header above it.")


def plain_heading(heading: str) -> str:
    return re.sub(r"[\s-]+", "_", heading.strip().lower()).strip('#:_"')


def _layout(lines: Sequence[str], separator: str, kind: Kind) -> Layout:
    first = next((line.strip().split("\t") for line in lines if "\t" in line.strip()), [])
    quoted = separator != "\t" or _all_in_quotes(first)  # else TSV has no quoting
    positions = {column: i for i, column in enumerate(kind.columns)}
    plain = Layout(separator, quoted, positions, len(positions))
    for line, row in _rows(lines, plain):
        if found := find_columns(row, kind):
            return Layout(separator, quoted, found, len(row), row, line)
    return plain


def _all_in_quotes(fields: Sequence[str]) -> bool:
    return bool(fields) and all(re.fullmatch('".*"', field) for field in fields)


def _is_record(row: Sequence[str], kind: Kind) -> bool:
    return (
        max(2, len(kind.required)) <= sum(bool(cell.strip()) for cell in row) <= len(kind.columns)
    )


def _rows(lines: Sequence[str], layout: Layout) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(lines, 1):
        try:
            yield number, next(split([line], layout.separator, layout.quoted))
        except csv.Error:  # another separator's quoting, or a field of several lines
            continue
