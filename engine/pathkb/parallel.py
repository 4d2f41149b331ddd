"""A pure function mapped over shards: on this machine's cores, or on a cluster's."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any, Protocol, TypeVar

from joblib import cpu_count

Shard = TypeVar("Shard")
Result = TypeVar("Result")


class Shared:
    """A large value that many shards use, and that no one changes. A worker is sent it once."""


class Workers(Protocol):
    def map(self, work: Callable[[Shard], Result], shards: Iterable[Shard]) -> Iterator[Result]: ...


cluster: ContextVar[Workers | None] = ContextVar("cluster", default=None)
_thread = threading.local()


def map_shards(work: Callable[[Shard], Result], shards: Iterable[Shard]) -> Iterator[Result]:
    """Results in order. The work may run elsewhere, so it uses no file and no database."""
    workers = cluster.get()
    return workers.map(work, shards) if workers else map_here(work, shards)


def map_here(
    work: Callable[[Shard], Result], shards: Iterable[Shard], threads: int = 0
) -> Iterator[Result]:
    """In threads: the kernels, Torch and the driver's waits release the GIL."""
    threads, abandoned = threads or cpu_count(), threading.Event()
    pool = ThreadPoolExecutor(threads, initializer=setattr, initargs=(_thread, "stop", abandoned))
    try:
        yield from in_order((pool.submit(work, shard) for shard in shards), threads)
    finally:
        abandoned.set()
        pool.shutdown(wait=False, cancel_futures=True)


def in_order(futures: Iterable[Any], ahead: int) -> Iterator[Any]:
    """Their results. Only a few are pending at a time, which bounds memory."""
    pending: deque[Any] = deque()
    for future in futures:
        stop_if_abandoned()
        pending.append(future)
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def stop_if_abandoned() -> None:
    """Long work calls this now and then, so that an interrupted command ends at once."""
    if hasattr(_thread, "stop") and _thread.stop.is_set():
        raise CancelledError
