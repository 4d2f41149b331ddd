"""Training, and the workspace's models."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from pathkb.dataset.manifest import Manifest
from pathkb.dataset.store import Dataset
from pathkb.flow.job import Job
from pathkb.graph.survey import survey
from pathkb.graph.view import View
from pathkb.infer.calibrate import calibrate
from pathkb.models.model import read_manifest
from pathkb.models.scorer import RNNScorer
from pathkb.models.training import choose_device, fit
from pathkb.typing import Ids
from pathkb.walk.snapshot import SnapshotWalker
from pathkb.walk.walker import Walker
from pathkb.workspace import Workspace
from pathkb_cypher.progress import log


class Trainer:
    """Each method gives a model's folder."""

    def __init__(self, workspace: Workspace, device: str, seed: int | None) -> None:
        self._workspace, self._device, self._seed = workspace, choose_device(device), seed

    def from_graph(self, job: Job) -> Path:
        with self._workspace.scratch() as folder:
            dataset = job.export(folder, self._seed or 0)
            return self._train(dataset, job.walker(), job.graph.entities)

    def from_export(self, folder: Path) -> Path:
        dataset = Dataset.open(folder)
        if self._seed is not None:
            dataset = replace(dataset, manifest=replace(dataset.manifest, seed=self._seed))
        graph = survey(dataset.scan_edges)
        walker = SnapshotWalker(graph, View(dataset.manifest.vocabulary))
        return self._train(dataset, walker, graph.entities)

    def up_to_date(self, job: Job, valid: str | None = None) -> Path:
        """A model of exactly the job's facts, trained now if there is none.

        With `valid`, it must also have seen no other validation facts than those.
        """
        found = self.latest(
            lambda model: (
                model.fingerprint == job.graph.fingerprint
                and set(job.relations) <= set(model.relations)
                and valid in (None, model.valid)
                and self._seed in (None, model.seed)
            )
        )
        if found:
            log.info("Using the model %s, which was trained on these facts.", found.name)
        return found or self.from_graph(job)

    def latest(self, fits: Callable[[Manifest], bool]) -> Path | None:
        cards = self._workspace.models.glob("[!.]*/model.json")
        newest_first = sorted(cards, key=lambda card: -card.stat().st_mtime_ns)
        return next(
            (card.parent for card in newest_first if fits(read_manifest(card.parent))), None
        )

    def _train(self, dataset: Dataset, walker: Walker, entities: Ids) -> Path:
        log.info("Training on %s queries, on %s.", f"{sum(dataset.queries):,}", self._device)
        network = fit(dataset, dataset.manifest.seed, self._device)
        model = calibrate(RNNScorer(network), dataset, walker, entities)
        name = hashlib.sha256(repr(dataset.manifest).encode()).hexdigest()[:12]
        self._workspace.create()
        model.save(self._workspace.models / name)
        return self._workspace.models / name
