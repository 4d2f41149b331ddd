"""A trained model, and its folder: model.json and weights.safetensors."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load_file, save_file

from pathkb.dataset.manifest import Manifest
from pathkb.files import atomic_folder, read_json, reading, write_json
from pathkb.models.confidence import Calibration
from pathkb.models.demand import Demand
from pathkb.models.path_rnn import PathRNN
from pathkb.models.scorer import RNNScorer
from pathkb.typing import Array
from pathkb.walk.trie import Trie

FORMAT = 1
METHOD = "path-rnn"


@dataclass(frozen=True, eq=False)
class Model:
    manifest: Manifest
    scorer: RNNScorer
    demand: Demand
    calibration: Calibration

    def can_predict(self, relation: str) -> bool:
        """False also for a relation that it was trained for, if no path explains its facts."""
        step = self.manifest.vocabulary.step
        return relation in self.manifest.relations and step(relation) in self.scorer.trie.predicted

    def save(self, folder: Path) -> None:
        network = self.scorer.network
        parts = {
            "trie": asdict(network.trie),
            "network": {name: value.numpy() for name, value in network.state_dict().items()},
            "demand": asdict(self.demand),
            "calibration": asdict(self.calibration),
        }
        arrays = {
            f"{part}.{name}": np.ascontiguousarray(array)
            for part, named in parts.items()
            for name, array in named.items()
        }
        with atomic_folder(folder) as draft:
            save_file(arrays, draft / "weights.safetensors")
            write_json(draft / "model.json", FORMAT, {"method": METHOD, **asdict(self.manifest)})

    @classmethod
    def load(cls, folder: Path) -> "Model":
        manifest = read_manifest(folder)
        with reading(folder, "model"):
            parts: dict[str, dict[str, Array]] = {}
            for key, array in load_file(folder / "weights.safetensors").items():
                part, name = key.split(".", 1)
                parts.setdefault(part, {})[name] = array
            network = PathRNN(Trie(**parts["trie"]), manifest.vocabulary.size)
            network.load_state_dict({k: torch.tensor(v) for k, v in parts["network"].items()})
            demand, calibration = Demand(**parts["demand"]), Calibration(**parts["calibration"])
            return cls(manifest, RNNScorer(network), demand, calibration)


def read_manifest(folder: Path) -> Manifest:
    with reading(folder, "model"):
        content = read_json(folder / "model.json", FORMAT)
        del content["method"]
        return Manifest.parse(content)
