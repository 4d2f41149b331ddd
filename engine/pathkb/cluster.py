"""Shards on a Dask cluster. All that a worker needs travels with them: no file, no database."""

import contextlib
import io
import pickle
import threading
import uuid
import warnings
import weakref
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from functools import cache
from importlib.metadata import version
from itertools import cycle
from typing import Any

import cloudpickle
import numpy as np
from distributed import Client, KilledWorker

from pathkb.files import MAPPED, mapped
from pathkb.parallel import Result, Shard, Shared, cluster, in_order
from pathkb_cypher.errors import PathkbError
from pathkb_cypher.progress import log

CONNECT_SECONDS, WORKER_SECONDS = 10, 60

Futures = dict[str, Any]  # of parcels, by key


class Parcel:
    """A value in transit, which names its `Shared` parts and does not hold them.

    Dask keeps and moves only parcels. So it can send one again when a worker dies, and a part
    that many values have reaches a worker once.
    """

    def __init__(self, value: object, key_of: Callable[[Shared], str]) -> None:
        stream, buffers = io.BytesIO(), list[pickle.PickleBuffer]()

        class Packer(cloudpickle.Pickler):  # type: ignore[misc]
            def persistent_id(self, part: object) -> str | None:
                return key_of(part) if isinstance(part, Shared) and part is not value else None

        Packer(stream, 5, buffers.append).dump(value)
        raw = (stream.getbuffer(), *(buffer.raw() for buffer in buffers))
        self._parts = [np.frombuffer(part, np.uint8) for part in raw]

    def __getstate__(self) -> list[Any]:
        return self._parts

    def __setstate__(self, parts: list[Any]) -> None:
        # What arrives is neither aligned nor writable, and the kernels need both.
        self._parts = [mapped(part.copy() if part.nbytes < MAPPED else part) for part in parts]
        self._lock, self._opened = threading.Lock(), list[Any]()

    def open(self, others: dict[str, "Parcel"]) -> Any:
        class Unpacker(pickle.Unpickler):
            def persistent_load(self, key: str) -> Any:
                return others[key].open(others)

        with self._lock:
            if not self._opened:
                stream, *buffers = self._parts
                self._opened.append(Unpacker(io.BytesIO(stream.data), buffers=buffers).load())
        return self._opened[0]


class DaskWorkers:
    def __init__(self, client: Any) -> None:
        self._client = client
        # When a value is dropped here, its futures go, and with them the workers' copies.
        self._sent = weakref.WeakKeyDictionary[object, tuple[str, Futures]]()

    def map(self, work: Callable[[Shard], Result], shards: Iterable[Shard]) -> Iterator[Result]:
        def submit(shard: Shard, worker: str) -> Any:
            parcel, parts = self._pack(shard)
            arguments = (key, parcel, needed | parts)
            # Left to itself, Dask would queue them all where the parcels first arrived.
            place = {"workers": [worker], "allow_other_workers": True}
            return self._client.submit(_work, *arguments, key=_key("shard"), **place)

        with _plain_errors():
            while not (workers := self._client.nthreads()):
                self._client.wait_for_workers(1)
            threads = [worker for worker, count in workers.items() for _ in range(count)]
            key, needed = self._send(work)
            yield from in_order(map(submit, shards, cycle(threads)), 4 * len(threads))

    def _pack(self, value: object) -> tuple[Parcel, Futures]:
        needed: Futures = {}

        def key_of(part: Shared) -> str:
            if part not in self._sent:
                self._sent[part] = self._send(part)
            key, futures = self._sent[part]
            needed.update(futures)
            return key

        return Parcel(value, key_of), needed

    def _send(self, value: object) -> tuple[str, Futures]:
        (parcel, needed), key = self._pack(value), _key("parcel")
        with warnings.catch_warnings():
            # Scattered data would be lost with its worker. A task's is kept by the scheduler.
            warnings.filterwarnings("ignore", "Sending large graph")
            return key, needed | {key: self._client.submit(_keep, parcel, key=key)}


@contextlib.contextmanager
def connected(address: str) -> Iterator[None]:
    """Within this, `map_shards` uses the scheduler's workers."""
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PathkbError(
            f"Cannot reach a Dask scheduler at {address}. Give one as tcp://HOST:8786."
        ) from error
    with client:
        with _plain_errors():
            _check_workers(client)
        token = cluster.set(DaskWorkers(client))
        try:
            yield
        finally:
            cluster.reset(token)


def _check_workers(client: Any) -> None:
    try:
        client.wait_for_workers(1, WORKER_SECONDS)
    except TimeoutError:
        raise PathkbError("The scheduler has no workers. Start one with `dask worker`.") from None
    ours, theirs = version("pathkb"), client.run(version, "pathkb", on_error="return")
    scheduler = client.scheduler.address
    with contextlib.suppress(ImportError):
        theirs[scheduler] = None
        theirs[scheduler] = client.run_on_scheduler(version, "pathkb")
    if others := [address for address, found in theirs.items() if found != ours]:
        raise PathkbError(f"{others[0]} lacks pathkb {ours}. Install it there, and restart Dask.")
    log.info("Using a Dask cluster. Workers: %d.", len(theirs) - 1)


@contextlib.contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except KilledWorker as error:
        raise PathkbError(
            "Several Dask workers died of one task. Give them more memory, and repeat the command."
        ) from error
    except (CancelledError, ConnectionError) as error:
        raise PathkbError(
            "The Dask scheduler is gone. Restart it, and repeat the command."
        ) from error


def _key(kind: str) -> str:
    return f"pathkb_{kind}-{uuid.uuid4().hex}"


def _keep(parcel: Parcel) -> Parcel:
    return parcel


def _work(work: str, shard: Parcel, parcels: dict[str, Parcel]) -> Any:
    _prepare()
    return parcels[work].open(parcels)(shard.open(parcels))


@cache
def _prepare() -> object:
    """For good, as tasks overlap: sums must be taken in the order that one machine takes them."""
    from pathkb.models.device import one_thread

    (held := one_thread()).__enter__()
    return held
