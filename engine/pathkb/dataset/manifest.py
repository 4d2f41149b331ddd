"""What an export or a model was made from, and how."""

from dataclasses import dataclass, field
from typing import Any, Self

from pathkb.graph.view import Vocabulary
from pathkb.settings import DEFAULT, EFFORTS, Effort
from pathkb.walk.paths import Bounds


@dataclass(frozen=True)
class Manifest:
    relations: tuple[str, ...]  # those to predict
    fingerprint: str  # of the edges that were walked
    size: dict[str, int]  # of the database, for a check that reads no edges
    valid: str  # the fingerprint of the validation facts
    hidden: int  # validation and test facts that were in the graph, and their twins
    calibration_folds: int  # this many folds, from 0, are kept out of training
    seed: int
    bounds: Bounds
    vocabulary: Vocabulary
    method: str = DEFAULT
    settings: dict[str, Any] = field(default_factory=dict)
    pairs: str | None = None  # the fingerprint of the labelled pairs, if there were any

    @property
    def effort(self) -> Effort:
        """The paper's methods need path types only to find candidates, so the fewest will do."""
        if self.method != DEFAULT:
            return EFFORTS["fast"]._replace(path_types=0, held_out=3_000)
        return EFFORTS[self.settings.get("effort", "standard")]

    @classmethod
    def parse(cls, content: dict[str, Any]) -> Self:
        names = {kind: tuple(names) for kind, names in content["vocabulary"].items()}
        typed: dict[str, Any] = {
            "relations": tuple(content["relations"]),
            "bounds": Bounds(**content["bounds"]),
            "vocabulary": Vocabulary(**names),
        }
        if "settings" not in content:  # format 1 had one method, under another name
            typed["method"] = DEFAULT
        return cls(**content | typed)
