"""Delimited tables of facts, textual triples or names."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import pyarrow as pa
import pyarrow.compute as pc

from pathkb_loaders.layout import SEPARATORS, Layout, detect, split
from pathkb_loaders.records import Kind, check
from pathkb_loaders.source import Source

SAMPLE_LINES = 30
BATCH_ROWS = 20_000


def read_table(source: Source, kind: Kind) -> Iterator[pa.Table]:
    """Checked batches with the kind's columns as text."""
    lines = source.lines()
    sample = list(islice(lines, SAMPLE_LINES))
    layout = detect(sample, kind, source)
    body = chain(sample[layout.header_line :], lines)
    for numbers, rows in _batches(body, layout, kind, source):
        cells = pa.array(rows, pa.list_(pa.string()))
        columns = dict.fromkeys(kind.columns, pa.repeat("", len(rows)))
        for column, position in layout.positions.items():
            columns[column] = pc.utf8_trim_whitespace(pc.list_element(cells, position))
        records = pa.table({**columns, "line": pa.array(numbers, pa.int64())})
        check(records, kind, source)
        yield records


def _batches(
    lines: Iterable[str], layout: Layout, kind: Kind, source: Source
) -> Iterator[tuple[list[int], list[list[str]]]]:
    """Rows of the layout's width, with the line that each starts on."""
    reader = split(lines, layout.separator, layout.quoted)
    numbers: list[int] = []
    rows: list[list[str]] = []
    line = layout.header_line + 1
    try:
        for row in reader:
            if row != layout.header and "".join(row).strip():
                if len(row) != layout.width:
                    row = _fit(row, layout, kind, source, line)
                numbers.append(line)
                rows.append(row)
                if len(rows) == BATCH_ROWS:
                    yield numbers, rows
                    numbers, rows = [], []
            line = layout.header_line + reader.line_num + 1
    except csv.Error as error:
        raise source.error(line, f"a quote is not closed, or is misplaced ({error}).") from None
    yield numbers, rows


def _fit(row: list[str], layout: Layout, kind: Kind, source: Source, line: int) -> list[str]:
    """Drop empty cells at the end, and add those that are optional."""
    needed = max(2, 1 + max(layout.positions[column] for column in kind.required))
    if len(row) < needed or "".join(row[layout.width :]).strip():
        names = ", ".join(layout.header or kind.columns)
        raise source.error(
            line,
            f"expected {layout.width} fields ({names}) separated by "
            f"{SEPARATORS[layout.separator]}, found {len(row)}.",
        )
    return (row + [""] * layout.width)[: layout.width]
