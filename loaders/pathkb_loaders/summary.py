"""The outcome of a load."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class LoadSummary:
    """What was read, and what that changed. After a dry run, nothing is new or removed."""

    entities: int = 0
    new_entities: int = 0
    relations: int = 0
    facts: int = 0
    new_facts: int = 0
    removed_facts: int = 0
    duplicate_facts: int = 0
    mentions: int = 0
    new_mentions: int = 0
    unlinked_mentions: int = 0
    names: int = 0
    new_names: int = 0
    unmatched_names: int = 0
    left_out: dict[str, int] = field(default_factory=dict)  # what is not knowledge, by its sort
    bad_lines: int = 0
    bad_lines_file: Path | None = None
    method: str = "dry run"  # or "batches", "importer" or "removal"
