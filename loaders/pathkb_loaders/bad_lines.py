"""The file in which skipped lines are kept."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from pathkb_loaders.readers.columns import tables
from pathkb_loaders.source import MAX_LINE, Source


def write_bad_lines(sources: Sequence[Source], path: Path) -> None:
    """File, line and cause; then the line as it was, so that `cut -f4-` gives it back."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", errors="surrogateescape") as out:
        for source in (source for source in sources if source.bad):
            number, fresh = 1, True
            for piece in _pieces(source):
                if number in source.bad:
                    cause = " ".join(source.bad[number].split())
                    out.write(f"{source}\t{number}\t{cause}\t" * fresh + piece)
                fresh = piece.endswith("\n")
                number += fresh
            out.write("\n" * (number in source.bad and not fresh))


def _pieces(source: Source) -> Iterator[str]:
    """Lines; a very long one in several pieces."""
    if source.unit == "line":
        with source.open() as stream:
            yield from iter(lambda: stream.readline(MAX_LINE), "")
    else:
        for table in tables(source):
            for row in zip(*table.to_pydict().values(), strict=True):
                yield "\t".join("" if cell is None else str(cell) for cell in row) + "\n"
