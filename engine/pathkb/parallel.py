"""A pure function mapped over shards, on all cores."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import TypeVar

from joblib import cpu_count

Shard = TypeVar("Shard")
Result = TypeVar("Result")

_worker = threading.local()


def map_shards(work: Callable[[Shard], Result], shards: Iterable[Shard]) -> Iterator[Result]:
    """Results in order. Only a few are pending at a time, which bounds memory."""
    threads, abandoned = cpu_count(), threading.Event()
    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(threads, initializer=setattr, initargs=(_worker, "stop", abandoned))
    try:
        for shard in shards:
            stop_if_abandoned()
            pending.append(pool.submit(work, shard))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        abandoned.set()
        pool.shutdown(wait=False, cancel_futures=True)


def stop_if_abandoned() -> None:
    """Long work calls this now and then, so that an interrupted command ends at once."""
    if hasattr(_worker, "stop") and _worker.stop.is_set():
        raise CancelledError
