"""The workspace's models."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from pathkb.dataset.manifest import Manifest
from pathkb.models.model import Model, read_manifest
from pathkb.workspace import Workspace


def keep(workspace: Workspace, model: Model) -> Path:
    folder = workspace.models / hashlib.sha256(repr(model.manifest).encode()).hexdigest()[:12]
    workspace.create()
    model.save(folder)
    return folder


def latest(workspace: Workspace, fits: Callable[[Manifest, Path], bool]) -> Path | None:
    cards = workspace.models.glob("[!.]*/model.json")
    folders = (card.parent for card in sorted(cards, key=lambda card: -card.stat().st_mtime_ns))
    return next((folder for folder in folders if fits(read_manifest(folder), folder)), None)
