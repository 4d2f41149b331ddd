"""Files that a command reads into memory, and does not load: triples, verdicts and entities.

Each table has a `place` column, such as "file.csv, line 7: ", to begin a message with.
"""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from pathkb_cypher.errors import PathkbError
from pathkb_cypher.session import Session
from pathkb_loaders import formats
from pathkb_loaders.ingest import Inputs, checked_records
from pathkb_loaders.readers.columns import tables
from pathkb_loaders.readers.layout import HEADINGS, detect, find_columns, plain_heading, split
from pathkb_loaders.readers.table import read_table
from pathkb_loaders.records import LABELS, NAMES, PAIRS, VERDICTS, Kind
from pathkb_loaders.source import Options, Source

# A spreadsheet runs a cell that begins like this, so pathkb's CSV files put a quote before it.
FORMULA = r"'*\s*[=+@-]"
EXPORTED = ("head_name", "tail_name", "confidence", "evidence", "via", "steps", "run")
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
    """The `id` on each line, or those of a table. A name may stand in its place."""
    if formats.is_columnar(source) or _is_table(source):
        rows = pd.concat(records.to_pandas() for _, records in formats.read(source, NAMES))
    else:
        lines = [(number, _only_cell(line)) for number, line in enumerate(source.lines(), 1)]
        rows = pd.DataFrame([line for line in lines if line[1]], columns=["line", "id"])
        heading = "|".join(HEADINGS[column] for column in ("id", "name", "head", "tail"))
        if len(rows) > 1 and re.fullmatch(f"({heading})s?", plain_heading(rows["id"][0])):
            rows = rows[1:]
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


def _is_table(source: Source) -> bool:
    return bool(detect(source, NAMES).header) or any("\t" in x.strip() for x in source.sample)


def _only_cell(line: str) -> str:
    cell = line.replace("\u00a0", " ").strip().rstrip(",;")
    return next(split([cell], ",", True))[0].strip() if re.fullmatch('"([^"]|"")*"', cell) else cell
