"""One input: its lines, and what was wrong with it or left out of it."""

import codecs
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO

import pandas as pd
from xopen import xopen

from pathkb_cypher.errors import PathkbError

MAX_LINE = 1_000_000  # characters
MAX_BAD_LINES = 1_000_000
SAMPLE_LINES = 100


@dataclass(frozen=True)
class Options:
    format: str | None = None
    encoding: str = "utf-8"
    language: str = "en"
    skip_bad: bool = False


@dataclass(eq=False)
class Source:
    name: str
    content: Path | pd.DataFrame
    options: Options = field(default_factory=Options)
    unit: str = "line"  # "row", where there are no lines
    bad: dict[int, str] = field(default_factory=dict)
    left_out: Counter[str] = field(default_factory=Counter)  # on purpose, by the reason

    def __str__(self) -> str:
        return self.name

    @property
    def path(self) -> Path:
        assert isinstance(self.content, Path)
        return self.content

    def error(self, line: int, cause: str) -> PathkbError:
        return PathkbError(f"{self}, {self.unit} {line}: {cause}")

    def reject(self, line: int, cause: str) -> None:
        """Stop at a bad line or, if such lines are to be skipped, note it."""
        if not self.options.skip_bad:
            raise self.error(line, cause)
        self.bad.setdefault(line, cause)
        if len(self.bad) > MAX_BAD_LINES:
            raise self.error(line, f"{cause} Over {MAX_BAD_LINES:,} lines are bad; check --format.")

    @cached_property
    def sample(self) -> list[str]:
        return list(islice(self.lines(), SAMPLE_LINES))

    def lines(self) -> Iterator[str]:
        """A rejected line comes as an empty one, so that counting them gives line numbers."""
        try:
            with self.open() as stream:
                number = 0
                while line := stream.readline(MAX_LINE + 1):
                    number += 1
                    if len(line) > MAX_LINE:
                        self.reject(number, f"a line may have {MAX_LINE:,} characters.")
                        while line and line[-1] != "\n":
                            line = stream.readline(MAX_LINE)
                        line = "\n"
                    elif not line.isascii() and not _is_decoded(line):
                        cause = f"this is not {self.options.encoding.upper()}."
                        self.reject(number, f"{cause} Name the file's encoding with --encoding.")
                        line = "\n"
                    yield line
        except PathkbError:
            raise
        except Exception as error:  # each decompressor has exceptions of its own
            cause = getattr(error, "strerror", None) or str(error)
            raise PathkbError(f"{self} cannot be read: {cause}.") from error

    def open(self) -> IO[str]:
        """Bytes that do not decode pass as surrogates, so that their line can be named."""
        encoding = codecs.lookup(self.options.encoding).name
        encoding = "utf-8-sig" if encoding == "utf-8" else encoding
        return xopen(self.path, encoding=encoding, errors="surrogateescape", threads=0)


def _is_decoded(line: str) -> bool:
    try:
        line.encode()
    except UnicodeEncodeError:
        return False
    return True
