"""From what a user names (files, folders, standard input, tables, graphs) to sources."""

import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import pandas as pd

from pathkb_cypher.errors import PathkbError
from pathkb_cypher.progress import log
from pathkb_loaders.readers.networks import network_tables
from pathkb_loaders.records import FACTS, NAMES, Kind
from pathkb_loaders.source import Options, Source

NOT_DATA = r"(?i)[._].*|(readme|licen[cs]e).*|.*\.md|.*\.warc(\.gz)?"  # FACC1 reads the pages


class Network(Protocol):
    """A networkx graph."""

    def is_multigraph(self) -> bool: ...


Input: TypeAlias = str | PathLike[str] | pd.DataFrame | Network
Inputs: TypeAlias = Input | Sequence[Input]


def sources(
    given: Any, kind: Kind, options: Options, scratch: Path
) -> Iterator[tuple[Kind, Source]]:
    if isinstance(given, pd.DataFrame):
        yield kind, Source("The DataFrame", given, options, "row")
    elif hasattr(given, "is_multigraph"):
        edges, names = network_tables(given)
        yield FACTS, Source("The networkx graph", edges, options, "edge")
        yield NAMES, Source("The networkx graph", names, options, "named node")
    elif not isinstance(given, str | PathLike):
        for each in given:
            yield from sources(each, kind, options, scratch)
    elif Path(given).is_dir():
        yield from sources(_files_in(Path(given)), kind, options, scratch)
    elif str(given) == "-" or (Path(given).exists() and not Path(given).is_file()):
        name = "Standard input" if str(given) == "-" else str(given)
        yield kind, Source(name, _spooled(str(given), scratch), options)
    else:
        yield kind, Source(str(given), Path(given), options)


def _files_in(folder: Path) -> list[Path]:
    files = [
        file
        for file in sorted(folder.rglob("*"))
        if file.is_file()
        and not re.fullmatch(NOT_DATA, file.name)
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
    ]
    if not files:
        raise PathkbError(f"{folder} holds no data files.")
    names = ", ".join(str(file.relative_to(folder)) for file in files[:10])
    log.info(
        "Reading from %s: %s%s", folder, names, f" and {len(files) - 10} more" * (len(files) > 10)
    )
    return files


def _spooled(pipe: str, scratch: Path) -> Path:
    """A source is read more than once: for its format, its records and its bad lines."""
    with (
        sys.stdin.buffer if pipe == "-" else Path(pipe).open("rb") as stream,
        tempfile.NamedTemporaryFile(dir=scratch, delete=False) as copy,
    ):
        shutil.copyfileobj(stream, copy)
    return Path(copy.name)
