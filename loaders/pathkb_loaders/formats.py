"""Which reader an input needs, by its name and first lines."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from pathkb_cypher.errors import PathkbError
from pathkb_loaders.readers.columns import read_columns
from pathkb_loaders.readers.facc1 import read_facc1
from pathkb_loaders.readers.freebase import NAMESPACE, read_freebase
from pathkb_loaders.readers.rdf import read_ntriples, read_turtle
from pathkb_loaders.readers.reverb import read_reverb
from pathkb_loaders.readers.sentences import read_sentences
from pathkb_loaders.readers.table import read_table
from pathkb_loaders.records import Batch, Kind
from pathkb_loaders.source import Source

READERS: dict[str, Callable[[Source, Kind], Iterator[Batch]]] = {
    "tsv": read_table,
    "csv": read_table,
    "parquet": read_columns,
    "freebase": read_freebase,
    "ntriples": read_ntriples,
    "turtle": read_turtle,
    "sentences": read_sentences,
    "reverb": read_reverb,
    "facc1": read_facc1,
}
_FREEBASE = rf"{re.escape(NAMESPACE)}\S+\s+<\S+\s+.*\.\s*$|ns:\S+\t\S+\t.*\.\s*$"
_BY_NAME = {".nt": "ntriples", ".ttl": "turtle", ".jsonl": "sentences"}
_BY_LINE = {
    "turtle": r"(?i:@prefix |@base |prefix \S*: *<|base <)",
    "ntriples": r"(<\S+>|_:\S+)\s*<\w+:\S+>.*\.\s*(#.*)?$",
    "sentences": r'\{\s*".*\}\s*$',
    "reverb": r"\d+(\t[^\t]*){6}\t\d+\t[\d.]+\t[^\t]*$",
    "facc1": r"[^\t]+\t[\w-]+\t[^\t]+\t\d+\t\d+(\t[\d.eE+-]+){2}\t/[mg]/\w+\s*$",
}


def read(source: Source, kind: Kind) -> Iterator[Batch]:
    """`kind` says what a table holds. The other formats say it themselves."""
    if not isinstance(source.content, Path):
        return read_columns(source, kind)
    format = source.options.format or _detect(source)
    if format not in READERS:
        raise PathkbError(f"There is no format '{format}'. Choose from {', '.join(READERS)}.")
    return READERS[format](source, kind)


def is_columnar(source: Source) -> bool:
    return not isinstance(source.content, Path) or _detect(source) == "parquet"


def _detect(source: Source) -> str:
    suffixes = [suffix.lower() for suffix in source.path.suffixes]
    if ".parquet" in suffixes or _starts_with(source.path, b"PAR1\x15"):
        return "parquet"
    lines = [line for line in map(str.lstrip, source.sample) if line and line[0] != "#"]
    triples = [line for line in lines if not line.startswith("@prefix")]
    if 2 * sum(bool(re.match(_FREEBASE, line)) for line in triples) > len(triples):
        return "freebase"
    named = (_BY_NAME[suffix] for suffix in suffixes if suffix in _BY_NAME)
    shaped = (
        name for line in lines[:3] for name, shape in _BY_LINE.items() if re.match(shape, line)
    )
    return next(named, None) or next(shaped, "tsv")  # the table reader finds any separator


def _starts_with(path: Path, magic: bytes) -> bool:
    try:
        with path.open("rb") as stream:
            return stream.read(len(magic)) == magic
    except OSError:  # reading its lines will say why
        return False
