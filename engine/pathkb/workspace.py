"""The folder that holds a project's local server, models and scratch files."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import psutil

from pathkb.typing import File
from pathkb_cypher.local.server import LocalServer


class Workspace:
    """Nothing is created until it is needed."""

    def __init__(self, root: File | None = None) -> None:
        self.root = Path(root or os.environ.get("PATHKB_WORKSPACE") or ".pathkb").resolve()
        self.server = self.root / "neo4j"
        self.models = self.root / "models"

    def create(self) -> None:
        if not self.root.exists() or not any(self.root.iterdir()):
            self.root.mkdir(parents=True, exist_ok=True)
            (self.root / ".gitignore").write_text("*\n")

    def local_server(self) -> LocalServer:
        self.create()
        return LocalServer(self.server)

    def bad_lines_file(self) -> Path:
        return self.root / "bad-lines" / f"{datetime.now():%Y%m%d-%H%M%S-%f}.tsv"

    @contextlib.contextmanager
    def scratch(self) -> Iterator[Path]:
        self.create()
        for old in self.root.glob(".pathkb_scratch-*-*"):  # left by a command that was killed
            owner = old.name.split("-")[1]
            if owner.isdigit() and not psutil.pid_exists(int(owner)):
                shutil.rmtree(old, ignore_errors=True)
        prefix = f".pathkb_scratch-{os.getpid()}-"
        with tempfile.TemporaryDirectory(
            prefix=prefix, dir=self.root, ignore_cleanup_errors=True
        ) as folder:
            yield Path(folder)
