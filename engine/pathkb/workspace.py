"""The folder that holds a project's local server, models and scratch files."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from datetime import datetime
from pathlib import Path

from pathkb.files import temporary_folder
from pathkb.stages import digest, stage
from pathkb.typing import File
from pathkb_cypher.local.server import LocalServer
from pathkb_cypher.schema import Schema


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

    def hubs_file(self, schema: Schema) -> Path:
        return self.root / "stages" / f"hubs-{digest(schema)}.parquet"

    def bad_lines_file(self) -> Path:
        return self.root / "bad-lines" / f"{datetime.now():%Y%m%d-%H%M%S-%f}.tsv"

    def scratch(self) -> AbstractContextManager[Path]:
        self.create()
        return temporary_folder(self.root)

    def stage(
        self, kind: str, inputs: object, make: Callable[[Path], object], keep: bool = False
    ) -> AbstractContextManager[Path]:
        self.create()
        return stage(self.root / "stages", kind, inputs, make, keep)
