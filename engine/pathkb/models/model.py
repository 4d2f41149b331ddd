"""A trained model, and its folder: model.json and weights.safetensors."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, is_dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import safe_open
from safetensors.numpy import load_file, save

from pathkb.arrays import member
from pathkb.dataset.manifest import Manifest
from pathkb.files import atomic_folder, read_json, reading, write_json
from pathkb.graph.catalogue import Catalogue
from pathkb.graph.demand import Demand
from pathkb.graph.edges import fact_hash
from pathkb.models.confidence import Calibration
from pathkb.models.default.features import FEATURES
from pathkb.models.default.path_rnn import PathRNN
from pathkb.models.default.pool import Pooler
from pathkb.models.default.ranker import Ranker
from pathkb.models.default.scorer import DefaultScorer
from pathkb.models.default.vectors import EntityVectors
from pathkb.models.paper.scorer import PaperScorer
from pathkb.models.paper.systems import System
from pathkb.settings import DEFAULT
from pathkb.typing import Array, Facts
from pathkb.walk.trie import Trie
from pathkb.walk.walker import Walker

FORMAT = 3
WEIGHTS = "weights.safetensors"


@dataclass(frozen=True, eq=False)
class Model:
    manifest: Manifest
    scorer: DefaultScorer | PaperScorer
    facts: Array  # the hashes of those that it learned from, validation facts among them
    demand: Demand | None = None  # a model of path files has had no graph to fit these two on
    calibration: Calibration | None = None

    def can_predict(self, relation: str) -> bool:
        """False also for a relation that it was trained for, if no path explains its facts."""
        step = self.manifest.vocabulary.step
        return relation in self.manifest.relations and step(relation) in self.scorer.trie.predicted

    def moved_to(self, walker: Walker, entities: Catalogue) -> "Model":
        """For a graph other than the one that it was trained on."""
        if isinstance(self.scorer, PaperScorer):
            return self
        old = self.scorer.pooler
        pooler = Pooler.on(walker, entities, self.manifest, old.network, old.vectors)
        return replace(self, scorer=replace(self.scorer, pooler=pooler))

    def save(self, folder: Path) -> None:
        scorer = self.scorer
        parts = vars(self) | {"trie": scorer.trie}
        if isinstance(scorer, PaperScorer):
            parts["systems"] = dict(enumerate(map(scorer.systems.get, self.manifest.relations)))
        else:
            parts |= vars(scorer.pooler) | {"ranker": scorer.ranker}
        del parts["manifest"], parts["scorer"]
        with atomic_folder(folder) as draft:
            (draft / WEIGHTS).write_bytes(save(dict(_arrays(parts))))
            write_json(draft / "model.json", FORMAT, asdict(self.manifest))

    @classmethod
    def load(cls, folder: Path) -> "Model":
        manifest = read_manifest(folder)
        with reading(folder, "model"):
            parts = _nested(load_file(folder / WEIGHTS))
            if not manifest.settings:
                _migrate_format_1(parts, manifest)
            demand = Demand(**parts["demand"]) if "demand" in parts else None
            calibration = (
                Calibration.restore(**parts["calibration"]) if "calibration" in parts else None
            )
            is_default = manifest.method == DEFAULT
            scorer = _default(parts, manifest) if is_default else _paper(parts, manifest, demand)
            return cls(manifest, scorer, parts["facts"], demand, calibration)


def read_manifest(folder: Path) -> Manifest:
    with reading(folder, "model"):
        return Manifest.parse(read_json(folder / "model.json", FORMAT))


def count_learned(folder: Path, facts: Facts) -> int:
    """How many of these facts the model learned from, as far as it has a record."""
    with reading(folder, "model"), safe_open(folder / WEIGHTS, "np") as stored:
        names = stored.keys()
        learned = stored.get_tensor("facts") if "facts" in names else np.empty(0, np.uint64)
    return int(member(fact_hash(facts), learned).sum())


def _arrays(value: Any, *name: str) -> Iterator[tuple[str, Array]]:
    if isinstance(value, torch.nn.Module):
        value = {key: tensor.numpy() for key, tensor in value.state_dict().items()}
    elif is_dataclass(value):
        value = {key: getattr(value, key) for key in value.__dataclass_fields__}
    if isinstance(value, dict):
        for key, part in value.items():
            yield from _arrays(part, *name, str(key))
    elif value is not None and value.dtype == object:  # ids, which safetensors has no type for
        yield ".".join([*name, "json"]), np.frombuffer(json.dumps(value.tolist()).encode(), "B")
    elif value is not None:
        yield ".".join(name), np.ascontiguousarray(value)


def _nested(arrays: dict[str, Array]) -> dict[str, Any]:
    parts: dict[str, Any] = {}
    for key, array in arrays.items():
        *outer, last = key.removesuffix(".json").split(".")
        holder = parts
        for name in outer:
            holder = holder.setdefault(name, {})
        is_text = key.endswith(".json")
        holder[last] = np.array(json.loads(array.tobytes()), object) if is_text else array
    return parts


def _default(parts: dict[str, Any], manifest: Manifest) -> DefaultScorer:
    network, ranker = PathRNN(Trie(**parts["trie"]), manifest.vocabulary.size), Ranker(FEATURES)
    for module, name in ((network, "network"), (ranker, "ranker")):
        module.load_state_dict({key: torch.tensor(array) for key, array in _arrays(parts[name])})
    vectors = EntityVectors(**parts["vectors"])
    return DefaultScorer(
        Pooler(manifest, network, vectors, parts["popular"], parts["shape"]), ranker
    )


def _paper(parts: dict[str, Any], manifest: Manifest, demand: Demand | None) -> PaperScorer:
    systems = {
        relation: System.restore(manifest.method, parts["systems"][str(number)])
        for number, relation in enumerate(manifest.relations)
    }
    return PaperScorer(manifest, Trie(**parts["trie"]), demand, systems)


def _migrate_format_1(parts: dict[str, Any], manifest: Manifest) -> None:
    """It was the path model alone, and read nothing of an open type's step."""
    network, trees = parts["network"], len(parts["demand"]["predicted"])
    network |= {name: network[name]["weight"] for name in ("table", "prior")}
    network["openness"] = np.zeros(1, np.float32)
    parts["vectors"] = vars(EntityVectors.none(manifest.vocabulary.size))
    parts |= {"popular": np.empty((trees, 0), object), "shape": np.zeros((trees, 3))}
    parts |= {"ranker": Ranker(FEATURES), "facts": np.empty(0, np.uint64)}
