"""An input file: its lines, and the errors that point into it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from xopen import xopen

from pathkb_cypher.errors import PathkbError

MAX_LINE = 1_000_000  # characters


@dataclass(frozen=True)
class Source:
    path: Path

    def __str__(self) -> str:
        return str(self.path)

    def error(self, line: int, cause: str) -> PathkbError:
        return PathkbError(f"{self}, line {line}: {cause}")

    def lines(self) -> Iterator[str]:
        number = 0
        try:
            # Bytes that are not UTF-8 pass as surrogates, so that their line can be named.
            with xopen(
                self.path, encoding="utf-8-sig", errors="surrogateescape", threads=0
            ) as stream:
                while line := stream.readline(MAX_LINE + 1):
                    number += 1
                    if not line.isascii():
                        line.encode()
                    if len(line) > MAX_LINE:
                        raise self.error(number, f"a line may have {MAX_LINE:,} characters.")
                    yield line
        except UnicodeEncodeError:
            raise self.error(number, "this is not UTF-8. Save the file as UTF-8.") from None
        except PathkbError:
            raise
        except Exception as error:  # each decompressor has exceptions of its own
            cause = getattr(error, "strerror", None) or error
            raise PathkbError(f"{self} cannot be read: {cause}.") from error
