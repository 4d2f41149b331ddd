"""Files and folders that are whole or absent, mapped arrays, and JSON with a format version."""

import contextlib
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from pathkb.typing import Array
from pathkb_cypher.errors import PathkbError, check_format

MAPPED = 2**20  # bytes


@contextlib.contextmanager
def atomic_folder(final: Path) -> Iterator[Path]:
    """A folder to fill, which then takes the place of `final`."""
    with atomic_file(final) as draft:
        draft.mkdir()
        yield draft
        if final.exists():
            final.resolve().rename(draft.with_name("old"))


@contextlib.contextmanager
def atomic_file(final: Path) -> Iterator[Path]:
    """A path to write, which then takes the place of `final`."""
    final = final.resolve()
    final.parent.mkdir(parents=True, exist_ok=True)
    with temporary_folder(final.parent) as holder:
        yield holder / "new"
        (holder / "new").replace(final)


@contextlib.contextmanager
def temporary_folder(parent: Path) -> Iterator[Path]:
    """It also clears away those that killed commands left beside it."""
    for old in parent.glob(".pathkb_scratch-*-*"):
        owner = old.name.split("-")[1]
        if owner.isdigit() and not psutil.pid_exists(int(owner)):
            shutil.rmtree(old, ignore_errors=True)
    prefix = f".pathkb_scratch-{os.getpid()}-"
    with tempfile.TemporaryDirectory(prefix=prefix, dir=parent, ignore_cleanup_errors=True) as made:
        yield Path(made)


def mapped(array: Array, folder: Path | None = None) -> Array:
    """A large array moves to a file with no name, which lasts as long as the array does. The
    system then keeps in memory only what is used."""
    if array.nbytes < MAPPED:
        return array
    with tempfile.TemporaryFile(dir=folder) as file:
        file.write(array.data)  # on a full disk this raises, where writing to a map would crash
        file.flush()
        return np.asarray(np.memmap(file, array.dtype, "c", shape=array.shape))


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def write_json(path: Path, version: int, content: dict[str, Any]) -> None:
    text = json.dumps({"format": version, **content}, indent=1, ensure_ascii=False)
    path.write_text(text + "\n", encoding="utf-8")


def read_json(path: Path, version: int) -> dict[str, Any]:
    content: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
    check_format(str(path.parent), content.pop("format"), version)
    return content


@contextlib.contextmanager
def reading(folder: Path, what: str) -> Iterator[None]:
    """Say plainly that a folder is damaged, or is something else."""
    try:
        yield
    except PathkbError:
        raise
    except Exception as error:  # JSON, Arrow and safetensors each have exceptions of their own
        cause = str(error).splitlines()[0]
        raise PathkbError(f"{folder} is not a whole {what} ({cause}). Make it again.") from error
