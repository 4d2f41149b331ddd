"""Training any method, from the graph, an export or the authors' path files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from pathkb.dataset.export import export
from pathkb.dataset.manifest import Manifest
from pathkb.dataset.pairs import Corpus, GraphCorpus
from pathkb.dataset.path_files import PathFiles
from pathkb.dataset.plan import Plan, cut_folds
from pathkb.dataset.store import Dataset
from pathkb.flow import shelf
from pathkb.flow.job import Job
from pathkb.graph.coded import Graph
from pathkb.graph.edges import NO_FACTS, NO_PAIRS, fact_hash
from pathkb.graph.view import View
from pathkb.infer.calibrate import calibrate
from pathkb.models.default.fit import fit_default
from pathkb.models.default.scorer import DefaultScorer
from pathkb.models.model import Model, count_learned
from pathkb.models.paper.scorer import PaperScorer
from pathkb.models.paper.systems import TEACHERS, Systems
from pathkb.parallel import cluster
from pathkb.settings import DEFAULT, resolve
from pathkb.typing import Facts, Labelled, WalkerName
from pathkb.walk.paths import Bounds
from pathkb.walk.snapshot import SnapshotWalker
from pathkb.walk.walker import Walker
from pathkb.workspace import Workspace
from pathkb_cypher.database import Database
from pathkb_cypher.errors import PathkbError
from pathkb_cypher.progress import log


@dataclass(frozen=True, eq=False)
class Trainer:
    workspace: Workspace
    device: torch.device
    seed: int | None
    given: Mapping[str, Any]  # the settings that the user gave

    def manifest(self, job: Job, method: str, pairs: Labelled = NO_PAIRS) -> Manifest:
        return job.manifest(method, self.given, self.seed or 0, pairs)

    def from_graph(self, job: Job, method: str, pairs: Labelled = NO_PAIRS) -> Path:
        manifest = self.manifest(job, method, pairs)
        if method != DEFAULT:
            return self.from_plan(job.plan(manifest, pairs), pairs)

        def walk(folder: Path) -> None:
            export(job.plan(manifest, pairs), pairs[~pairs["label"]], folder)

        with self.workspace.stage("paths", (manifest, job.db.schema), walk) as folder:
            return self.from_dataset(Dataset.open(folder), job.graph, job.walker())

    def from_plan(self, plan: Plan, pairs: Labelled = NO_PAIRS) -> Path:
        """For one of the paper's methods."""
        method = plan.manifest.method
        return self._keep(plan, systems_on(plan, [method], pairs)[method])

    def from_dataset(self, dataset: Dataset, graph: Graph, walker: Walker) -> Path:
        """For the default method."""
        plan = Plan(dataset.manifest, dataset.folds, dataset.trie, graph, walker)
        log.info("Training on %s queries, on %s.", f"{sum(dataset.queries):,}", self.device)
        return self._keep(plan, fit_default(plan, dataset, self.device))

    def from_export(self, folder: Path, method: str) -> Path:
        dataset = Dataset.open(folder)
        self.workspace.create()
        graph, manifest = Graph.of(dataset.scan_edges(), self.workspace.root), dataset.manifest
        walker = SnapshotWalker(graph, View(manifest.vocabulary))
        manifest = replace(manifest, seed=manifest.seed if self.seed is None else self.seed)
        if method != DEFAULT:  # they walk the export's edges in their own way
            settings = resolve(self.given, method, graph.mean_degree)
            manifest = replace(
                manifest, method=method, settings=settings, bounds=Bounds.of(settings)
            )
            return self.from_plan(Plan.of(manifest, dataset.folds, graph, walker))
        if self.given:
            raise PathkbError("An export fixes these settings. Give them to `pathkb paths`.")
        walked = resolve(manifest.bounds.settings, DEFAULT, graph.mean_degree)
        manifest = replace(manifest, settings=manifest.settings or walked)  # format 1 has none
        return self.from_dataset(replace(dataset, manifest=manifest), graph, walker)

    def from_path_files(self, folder: Path, relations: Sequence[str], method: str) -> Path:
        files = self.path_files(folder, relations, [method], testing=False)
        scorer = systems_of(files, [method])[method]
        return shelf.keep(self.workspace, Model(scorer.manifest, scorer, fact_hash(files.facts)))

    def path_files(
        self, folder: Path, relations: Sequence[str], methods: Sequence[str], testing: bool
    ) -> PathFiles:
        if cluster.get():
            raise PathkbError("Path files are read on this machine. Leave out --scheduler.")
        if DEFAULT in methods:
            raise PathkbError("The default method needs a graph. For path files try --method rnn.")
        return PathFiles(folder, relations, methods[0], self.given, self.seed or 0, testing)

    def trained_as(self, wanted: Manifest, test: Facts | None = None) -> Path | None:
        """The newest model of exactly these facts that has the settings given.

        To be tested, it must have the default of each other setting, and no other validation
        facts, and must not have learned from `test`.
        """

        def fits(found: Manifest, folder: Path) -> bool:
            return (
                (found.fingerprint, found.method) == (wanted.fingerprint, wanted.method)
                and set(wanted.relations) <= set(found.relations)
                and self.given.items() & wanted.settings.items() <= found.settings.items()
                and self.seed in (None, found.seed)
                and wanted.pairs in (None, found.pairs)
                and (
                    test is None or (found.settings, found.valid) == (wanted.settings, wanted.valid)
                )
                and (test is None or not count_learned(folder, test))
            )

        if folder := shelf.latest(self.workspace, fits):
            log.info("Using the %s model %s, trained on these facts.", wanted.method, folder.name)
        return folder

    def covering(
        self, db: Database, relations: Sequence[str], method: str | None, walker: WalkerName
    ) -> Path:
        """The newest model for the relations, whatever it was trained on; else a new one."""
        folder = shelf.latest(
            self.workspace,
            lambda found, _: (
                bool(found.size)  # a model of path files has no graph's
                and set(relations) <= set(found.relations)
                and method in (None, found.method)
            ),
        )
        return folder or self.from_graph(
            Job(self.workspace, db, relations, walker), method or DEFAULT
        )

    def _keep(self, plan: Plan, scorer: DefaultScorer | PaperScorer) -> Path:
        facts, calibration = np.sort(fact_hash(plan.facts)), calibrate(scorer, plan)
        model = Model(plan.manifest, scorer, facts, plan.demand, calibration)
        return shelf.keep(self.workspace, model)


def systems_on(plan: Plan, methods: Sequence[str], pairs: Labelled) -> dict[str, PaperScorer]:
    """Zero-shot learns from the graph's largest other relations, if the plan has too few."""
    manifest, graph, others = plan.manifest, plan.graph, None
    outside = sorted(set(graph.relations) - set(manifest.relations))
    outside = sorted(outside, key=lambda name: -graph.relations[name])
    outside = outside[: max(0, TEACHERS - len(manifest.relations) // 2)]
    if "zero-shot" in methods and outside:
        folds, held_out = cut_folds(graph, outside, NO_FACTS, NO_FACTS, manifest.seed)
        theirs = replace(manifest, relations=tuple(outside), calibration_folds=held_out)
        others = GraphCorpus(Plan.of(theirs, folds, graph, plan.walker), NO_PAIRS)
    return systems_of(GraphCorpus(plan, pairs), methods, others)


def systems_of(
    corpus: Corpus, methods: Sequence[str], others: Corpus | None = None
) -> dict[str, PaperScorer]:
    return {
        method: PaperScorer(
            replace(corpus.manifest, method=method), corpus.trie, corpus.demand, systems
        )
        for method, systems in Systems(corpus, others).fit(methods).items()
    }
