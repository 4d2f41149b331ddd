"""Messages and progress, as records of the `pathkb` logger."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

log = logging.getLogger("pathkb")

SECONDS_BETWEEN_REPORTS = 0.5


def track(
    items: Iterable[T],
    doing: str,
    total: int | None = None,
    size: Callable[[T], float] = lambda _: 1,
) -> Iterator[T]:
    """Yield the items, and report how far along they are: as a share, if the total is known."""
    done, reported = 0.0, time.monotonic()
    for item in items:
        yield item
        done += size(item)
        if time.monotonic() - reported >= SECONDS_BETWEEN_REPORTS:
            reported = time.monotonic()
            amount = f"{done / total:.0%}" if total else f"{done:,.0f}"
            log.info("%s: %s", doing, amount, extra={"progress": True})
