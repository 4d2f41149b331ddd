"""The files of the path-RNN authors (Neelakantan et al. 2015; Das et al. 2017): a folder for each
relation, with pairs and their paths. They are for training and testing, and are never loaded."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pathkb_cypher.errors import PathkbError
from pathkb_loaders.records import LABELS
from pathkb_loaders.source import Source

PARTS = {"positive": True, "negative": False, "dev": None, "test": None}  # and their label
MAX_LINE = 100_000_000  # characters: a pair may have thousands of paths
MAX_STEPS = 20
_MID = r"/[mg]/[0-9a-z_]+"


class PairPaths(NamedTuple):
    head: str
    tail: str
    label: bool
    paths: list[tuple[str, ...]]  # distinct sequences of relations; a leading _ is an inverse


def relation_folders(folder: Path) -> dict[str, Path]:
    """By relation: the folder's subfolders that hold such files, or the folder itself."""
    files = [file for depth in ("", "*/") for file in folder.glob(f"{depth}positive_matrix*")]
    return {file.parent.resolve().name: file.parent for file in sorted(files)}


def part_file(folder: Path, part: str) -> Path | None:
    """Only the dev file is optional."""
    files = sorted(folder.glob(f"{part}_matrix*"))
    if len(files) > 1:
        raise PathkbError(f"{folder} has both {files[0].name} and {files[1].name}. Keep one.")
    if not files and part != "dev":
        raise PathkbError(f"{folder} has no {part}_matrix.")
    return files[0] if files else None


def read_part(folder: Path, part: str) -> Iterator[PairPaths]:
    if file := part_file(folder, part):
        source = Source(str(file), file, max_line=MAX_LINE)
        if part != "dev" and not any(map(str.strip, source.lines())):
            raise PathkbError(f"{file} holds no pairs.")
        for number, line in enumerate(source.lines(), 1):
            try:
                if line.strip():
                    yield _pair(line, PARTS[part])
            except ValueError as fault:
                raise source.error(number, str(fault)) from None


def _pair(line: str, label: bool | None) -> PairPaths:
    fields = [field.strip() for field in line.rstrip().split("\t")]
    if label is None:
        label = LABELS.get(fields.pop().lower())
    if label is None or len(fields) not in (2, 3) or not all(fields[:2]):
        expected = "two entities and their paths, and in a dev or test file 1 or -1"
        raise ValueError(f"expected {expected}, separated by tabs.")
    texts = filter(None, (text.strip() for text in "".join(fields[2:]).split("###")))
    freebase = bool(re.fullmatch(_MID, fields[0]))
    paths = dict.fromkeys(_relations(text, freebase) for text in texts)
    return PairPaths(fields[0], fields[1], label, list(paths))


def _relations(path: str, freebase: bool) -> tuple[str, ...]:
    if path[0] == path[-1] == "-":  # the release of 2015 has no entities
        relations = [name for name in path.split("-") if name]
    elif freebase:  # the ids show where a phrase with a hyphen ends
        relations = re.split(f"-{_MID}-", path)
    elif path.count("-") % 2:
        raise ValueError(f"'{path[:80]}' is not relation-entity-…-relation.")
    else:
        relations = path.split("-")[::2]
    if not 0 < len(relations) <= MAX_STEPS:
        raise ValueError(f"a path may have from 1 to {MAX_STEPS} steps.")
    return tuple(relations)
