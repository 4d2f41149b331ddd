"""Results as text or JSON. Whatever a user stored reaches the terminal as plain characters."""

import json
import math
import re
import shutil
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from rich.cells import cell_len

Row = Mapping[str, Any]


def printable(text: str, lines: bool = False) -> str:
    """Control characters, which a terminal would obey, as escapes."""
    controls = r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
    return re.sub(controls, lambda c: c[0] if lines and c[0] == "\n" else ascii(c[0])[1:-1], text)


def show(lines: Sequence[str]) -> None:
    if sys.stderr.isatty():
        print("\x1b[K", end="", file=sys.stderr, flush=True)  # what is left of the progress line
    for line in lines:
        print(printable(line))


def show_result(as_json: bool, value: object, lines: Sequence[str]) -> None:
    show([json.dumps(_finite(value), default=str)] if as_json else lines)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def fields(row: Row) -> list[str]:
    width = max(map(cell_len, row), default=0)
    return [
        f"{_padded('' if number else name, width)}  {item}"
        for name, value in row.items()
        for number, item in enumerate(_cell(value))
    ]


def table(columns: Sequence[str], rows: Sequence[Row], wide: bool = False) -> list[str]:
    """In columns if they fit the terminal or may be `wide`, and else one row after the other."""
    cells = [[_cell(row[column]) for column in columns] for row in rows]
    grid = [
        [printable(name) for name in columns],
        *([", ".join(cell) for cell in row] for row in cells),
    ]
    widths = [max(map(cell_len, column)) for column in zip(*grid, strict=True)]
    if not wide and sum(widths) + 2 * len(widths) > shutil.get_terminal_size((120, 0)).columns:
        return [line for row in rows for line in [*fields(row), ""]][:-1]
    grid.insert(1, ["-" * width for width in widths])
    return ["  ".join(map(_padded, row, widths)).rstrip() for row in grid]


def edges(rows: Sequence[Row], reasons: int | None = None) -> list[str]:
    lines = []
    for row in rows:
        fact = f"{row['head_name']} -{row['relation']}-> {row['tail_name']}"
        lines.append(f"{row['confidence']:.2f}  {fact}  {row.get('note', '')}".rstrip())
        lines += [f"        because {path}" for path in (row["evidence"] or [])[:reasons]]
    return lines


def _cell(value: Any) -> list[str]:
    if isinstance(value, list) and value and all(isinstance(item, str) for item in value):
        return [printable(item) for item in value]
    return [printable(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))]


def _padded(text: str, width: int) -> str:
    return text + " " * (width - cell_len(text))


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
