"""Where an export came from. A model keeps the manifest of the export that trained it."""

from dataclasses import dataclass
from typing import Any, Self

from pathkb.graph.view import Vocabulary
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

    @classmethod
    def parse(cls, content: dict[str, Any]) -> Self:
        names = {kind: tuple(names) for kind, names in content["vocabulary"].items()}
        typed: dict[str, Any] = {
            "relations": tuple(content["relations"]),
            "bounds": Bounds(**content["bounds"]),
            "vocabulary": Vocabulary(**names),
        }
        return cls(**content | typed)
