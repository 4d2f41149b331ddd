"""The finished stages of a job, kept so that a job that was cut short goes on from there."""

import contextlib
import hashlib
from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock, Timeout

from pathkb.files import atomic_folder, temporary_folder
from pathkb_cypher.progress import log


def digest(inputs: object) -> str:
    """It differs between releases, so what is named by it is no stored format."""
    return hashlib.sha256(repr((version("pathkb"), inputs)).encode()).hexdigest()[:16]


@contextlib.contextmanager
def stage(
    home: Path, kind: str, inputs: object, make: Callable[[Path], object], keep: bool = False
) -> Iterator[Path]:
    """A folder that `make` has filled, now or in an earlier command with the same `inputs`.

    It is removed when its user ends well, unless it is to `keep`, or when another of its kind is
    begun.
    """
    folder = home / f"{kind}-{digest(inputs)}"
    home.mkdir(parents=True, exist_ok=True)
    with _claim(folder):
        for lock in set(home.glob(f"{kind}-*.lock")) - {folder.with_suffix(".lock")}:
            with contextlib.suppress(Timeout), FileLock(lock, blocking=False):
                _remove(lock.with_suffix(""))
                with contextlib.suppress(OSError):  # Windows deletes no open file
                    lock.unlink()
        if folder.exists():
            log.info("Using the %s that an earlier command left.", kind)
        else:
            with atomic_folder(folder) as draft:
                make(draft)
        yield folder
        if not keep:
            _remove(folder)


@contextlib.contextmanager
def _claim(folder: Path) -> Iterator[None]:
    lock = FileLock(folder.with_suffix(".lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info("Waiting for another command that does the same work.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _remove(folder: Path) -> None:
    """It loses its name first, so that a kill leaves no part of it to be taken for whole."""
    with temporary_folder(folder.parent) as trash, contextlib.suppress(FileNotFoundError):
        folder.rename(trash / folder.name)
