"""Delimited tables of facts, textual triples or names."""

import csv
from collections.abc import Iterator
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

from pathkb_loaders.readers.layout import SEPARATORS, Layout, detect, split
from pathkb_loaders.records import BATCH_ROWS, FACTS, Batch, Kind, tidy
from pathkb_loaders.source import Source


def read_table(source: Source, kind: Kind) -> Iterator[Batch]:
    layout = detect(source, kind)
    for numbers, cells in _batches(source, layout, kind):
        columns = dict.fromkeys(kind.columns, pa.repeat("", len(numbers)))
        for column, position in layout.positions.items():
            text = tidy(pa.array(cells[position :: layout.width], pa.string()))
            if layout.literals:
                text = pc.replace_substring_regex(text, '^"(.*)"$', r"\1")
            columns[column] = text
        yield kind, pa.table({**columns, "line": pa.array(numbers, pa.int64())})


def _batches(source: Source, layout: Layout, kind: Kind) -> Iterator[tuple[list[int], list[str]]]:
    """The line that each row starts on, and all their cells: a list for each row is much slower."""
    above, header, width = layout.header_line, layout.header, layout.width
    reader = split(islice(source.lines(), above, None), layout.separator, layout.quoted)
    numbers: list[int] = []
    cells: list[str] = []
    line = above + 1
    while True:
        try:
            for row in reader:
                if row and row != header and (row[0].strip() or "".join(row).strip()):
                    if len(row) == width or _fit(row, layout, kind):
                        numbers.append(line)
                        cells += row
                    else:
                        _reject(source, line, above + reader.line_num, _misfit(row, layout, kind))
                if len(numbers) == BATCH_ROWS:
                    yield numbers, cells
                    numbers, cells = [], []
                line = above + reader.line_num + 1
            break
        except csv.Error:
            _reject(
                source, line, above + reader.line_num, "a quote is not closed, or is misplaced."
            )
            line = above + reader.line_num + 1
    yield numbers, cells


def _fit(row: list[str], layout: Layout, kind: Kind) -> bool:
    """Drop empty cells at the end, or Freebase Easy's dot; add the cells that are optional."""
    needed = max(2, 1 + max(layout.positions[column] for column in kind.required))
    extra = "".join(row[layout.width :]).strip()
    if len(row) < needed or (extra and not (extra == "." and kind is FACTS)):
        return False
    row[:] = (row + [""] * layout.width)[: layout.width]
    return True


def _misfit(row: list[str], layout: Layout, kind: Kind) -> str:
    names, separators = ", ".join(layout.header or kind.columns), SEPARATORS[layout.separator]
    found = f"expected {layout.width} fields ({names}) separated by {separators}, found {len(row)}."
    return found if layout.header else f"{found} A title, or more columns, need a header."


def _reject(source: Source, first: int, last: int, cause: str) -> None:
    for line in range(first, last + 1):  # a quote may have run over several
        source.reject(line, cause)
