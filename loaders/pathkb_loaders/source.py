"""One input: its lines, and what was wrong with it or left out of it."""

import codecs
import io
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import IO

import pandas as pd
from xopen import xopen

from pathkb_cypher.errors import PathkbError

MAX_LINE = 1_000_000  # characters
BLOCK = 100_000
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
    max_line: int = MAX_LINE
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
        return chain.from_iterable(self._blocks())

    def _blocks(self) -> Iterator[list[str]]:
        try:
            with self.open() as stream:
                before = 0
                while block := stream.read(BLOCK) + stream.readline(self.max_line + 1):
                    lines = io.StringIO(block).readlines()
                    if len(lines[-1]) > self.max_line:  # only the last can be that long
                        self.reject(
                            before + len(lines), f"a line may have {self.max_line:,} characters."
                        )
                        while lines[-1] and not lines[-1].endswith("\n"):
                            lines[-1] = stream.readline(MAX_LINE)
                        lines[-1] = "\n"
                    for i in range(0 if _is_decoded(block) else len(lines)):
                        if not _is_decoded(lines[i]):
                            cause = f"this is not {self.options.encoding.upper()}."
                            self.reject(
                                before + i + 1, f"{cause} Name the encoding with --encoding."
                            )
                            lines[i] = "\n"
                    before += len(lines)
                    yield lines
        except PathkbError:
            raise
        except Exception as error:  # each decompressor has exceptions of its own
            reason = getattr(error, "strerror", None) or error
            raise PathkbError(f"{self} cannot be read: {reason}.") from error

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
