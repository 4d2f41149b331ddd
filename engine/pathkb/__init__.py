"""Knowledge-base completion on Neo4j, with a confidence and a reason for every edge."""

from importlib import import_module
from typing import TYPE_CHECKING

from pathkb_cypher.errors import PathkbError

__all__ = ["Completion", "KnowledgeBase", "LoadSummary", "PathkbError"]

if TYPE_CHECKING:
    from pathkb.api import KnowledgeBase
    from pathkb.flow.complete import Completion
    from pathkb_loaders.summary import LoadSummary
else:
    # Imported at first use, so that `pathkb --help` does not wait for pandas and Torch.
    _HOMES = {
        "Completion": "pathkb.flow.complete",
        "KnowledgeBase": "pathkb.api",
        "LoadSummary": "pathkb_loaders.summary",
    }

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'pathkb' has no attribute '{name}'")
        return getattr(import_module(_HOMES[name]), name)
