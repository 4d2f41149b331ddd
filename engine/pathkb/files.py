"""Files and folders that are whole or absent, and JSON files with a format version."""

import contextlib
import json
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pathkb_cypher.errors import PathkbError, check_format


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
    holder = Path(tempfile.mkdtemp(prefix=".unfinished-", dir=final.parent))
    try:
        yield holder / "new"
        (holder / "new").replace(final)
    finally:
        shutil.rmtree(holder, ignore_errors=True)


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
