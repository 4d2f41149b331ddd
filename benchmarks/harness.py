"""Running the installed command in a fresh workspace, as a user would, with time and memory."""

import contextlib
import json
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import psutil

PATHKB = str(Path(sys.executable).with_name("pathkb"))


@contextlib.contextmanager
def fresh_workspace() -> Iterator[Path]:
    for name in [name for name in os.environ if name.startswith("NEO4J_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PATHKB_WORKSPACE"] = folder
        yield Path(folder)


def pathkb(*arguments: object) -> tuple[Any, str]:
    """The command's JSON, and its cost in words. The time includes the server's start and stop."""
    started = time.monotonic()
    command = [PATHKB, *map(str, arguments), "--json"]
    own = together = 0  # the peaks of the Python process, and of it with the Java that it starts
    with tempfile.TemporaryFile() as output, psutil.Popen(command, stdout=output) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                sizes = [one.memory_info().rss for one in (process, *process.children(True))]
                own, together = max(own, sizes[0]), max(together, sum(sizes))
            time.sleep(0.2)
        if process.returncode:
            sys.exit(f"failed: {' '.join(command)}")
        output.seek(0)
        memory = f"{own / 2**30:.1f} GB ({together / 2**30:.1f} GB with the server)"
        return json.load(output), f"{time.monotonic() - started:.0f} s, {memory}"


def read_facts(file: Path) -> pd.DataFrame:
    columns = ["head", "relation", "tail"]
    return pd.read_csv(file, sep="\t", names=columns, dtype=str, na_filter=False, quoting=3)


def load_arguments(data: Path) -> list[object]:
    """The training facts, and the text and names that the folder has."""
    text = [word for file in data.glob("*text.tsv.gz") for word in ("--text", file)]
    names = [word for file in data.glob("names.tsv.gz") for word in ("--names", file)]
    facts = [file for name in ("train", "facts") for file in data.glob(f"{name}.tsv.gz")]
    return ["load", *facts, *text, *names]
