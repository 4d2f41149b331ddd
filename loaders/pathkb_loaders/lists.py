"""Files that a command reads into memory, and does not load: triples, verdicts and entities.

Each table has a `place` column, such as "file.csv, line 7: ", to begin a message with.
"""

import csv
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import pandas as pd

from pathkb_cypher.errors import PathkbError
from pathkb_cypher.session import Session
from pathkb_loaders import formats
from pathkb_loaders.ingest import Inputs, checked_records
from pathkb_loaders.readers.columns import read_columns, tables
from pathkb_loaders.readers.layout import SEPARATORS, detect, find_columns, plain_heading, split
from pathkb_loaders.readers.table import read_table
from pathkb_loaders.records import ENTITIES, LABELS, PAIRS, VERDICTS, Kind
from pathkb_loaders.source import Options, Source

# A spreadsheet runs a cell that begins like this, so pathkb's CSV files put a quote before it.
FORMULA = r"'*\s*[=+@-]"
EXPORTED = ("head_name", "tail_name", "confidence", "evidence", "via", "steps", "run")
ENTITY_HEADINGS = ("id", "ids", "entity_id", "entity", "entities", "head", "tail", "name", "names")
MARKS = {
    "": "",
    **{mark: "accepted" if true else "rejected" for mark, true in LABELS.items()},
    **dict.fromkeys(("accept", "accepted", "y"), "accepted"),
    **dict.fromkeys(("reject", "rejected", "n"), "rejected"),
}


def read_records(inputs: Inputs, wanted: Kind, session: Session) -> pd.DataFrame:
    """In the order of the files, with the ids that the graph has."""
    parts = [
        _placed(records.to_pandas(), inputs[file][1])
        for file, kind, records in checked_records(inputs, session, create=False)
        if kind is wanted and len(records)
    ]
    if not parts:
        raise PathkbError(f"{inputs[0][1] if inputs else 'The input'} holds no {wanted.table}.")
    rows = pd.concat(parts, ignore_index=True)
    if wanted is PAIRS:
        rows["label"] = rows["label"].str.lower().map(LABELS).astype(bool)
    return rows


def read_verdicts(inputs: Inputs, session: Session) -> pd.DataFrame:
    """A `verdict` is "accepted", "rejected" or empty; or None throughout a plain list."""
    rows = read_records(inputs, VERDICTS, session)
    verdict = rows["verdict"].str.lower().map(MARKS)
    for place, mark in rows[verdict.isna()][["place", "verdict"]].to_numpy():
        raise PathkbError(f"{place}the verdict '{mark}' is not accept, reject or empty.")
    if verdict.ne("").any():
        return rows.assign(verdict=verdict)
    for _, source in inputs:
        _check_is_plain_list(source)
    return rows.assign(verdict=None)


def has_verdicts(path: Path) -> bool:
    """Whether this is a table that someone has reviewed."""
    source = Source(str(path), path, Options(skip_bad=True))
    layout = detect(source, VERDICTS)
    marks = (
        mark for _, rows in read_table(source, VERDICTS) for mark in rows["verdict"].to_pylist()
    )
    return bool(layout.header) and any(marks)


def read_entities(source: Source) -> pd.DataFrame:
    """The `id` on each line, or in a column of a table. A name may stand in its place."""
    if formats.is_columnar(source):
        rows = pd.concat(records.to_pandas() for _, records in read_columns(source, ENTITIES))
    else:
        cells = ((line, cell.replace("\u00a0", " ").strip()) for line, cell in _entities(source))
        rows = pd.DataFrame([row for row in cells if row[1]], columns=["line", "id"])
    if rows.empty:
        raise PathkbError(f"{source} names no entity.")
    return _placed(rows, source)


def _placed(rows: pd.DataFrame, source: Source) -> pd.DataFrame:
    if source.name.lower().endswith(".csv"):
        rows = rows.replace(f"^'({FORMULA})", r"\1", regex=True)
    place = f"{source}, {source.unit} " + rows["line"].astype("str") + ": "
    return rows.drop(columns="line").assign(place=place)


def _check_is_plain_list(source: Source) -> None:
    """A file that may be unreviewed, or be marked in another column, is never taken whole."""
    headings: Sequence[str] = (
        next(tables(source)).column_names
        if formats.is_columnar(source)
        else detect(source, VERDICTS).header or ()
    )
    used = find_columns(headings, VERDICTS) or {}
    if "verdict" in used:
        raise PathkbError(
            f"No row of {source} has a verdict. Fill in that column, or delete it to take all rows."
        )
    for number, name in enumerate(headings):
        if used and number not in used.values() and plain_heading(name) not in ("", *EXPORTED):
            raise PathkbError(
                f"{source} has a column '{name}', and none named verdict. Rename it, or delete it "
                "to take all rows."
            )


def _entities(source: Source) -> Iterator[tuple[int, str]]:
    header, separator, column = _entity_column(source)
    for line, text in islice(enumerate(source.lines(), 1), header, None):
        try:
            cells = next(split([text], separator, True), [])
        except csv.Error:  # a quote is part of a name
            cells = text.split(separator)
        yield line, "".join(cells[column : column + 1])


def _entity_column(source: Source) -> tuple[int, str, int]:
    """The header's line, the separator and the column. With no header, commas are text."""
    for line, text in enumerate(source.sample, 1):
        separator = max(SEPARATORS, key=text.count)
        cells = [plain_heading(cell) for cell in text.split(separator)]
        if named := [cells.index(heading) for heading in ENTITY_HEADINGS if heading in cells]:
            if len(cells) == 1 and "".join(source.sample[: line - 1]).strip():
                raise source.error(
                    line, "a header must come first. Remove it, or the lines above it."
                )
            return line, separator, named[0]
    return 0, "\t", 0
