"""The graph as one bulk command sees it: read once, with held-out facts hidden, and a walker."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil

from pathkb.dataset.export import export
from pathkb.dataset.manifest import Manifest
from pathkb.dataset.plan import Plan, cut_folds
from pathkb.dataset.store import Dataset, check_replaceable, write_edges
from pathkb.files import atomic_folder
from pathkb.flow.read import read_graph
from pathkb.graph.edges import NO_FACTS, NO_PAIRS, among, concat, fingerprint
from pathkb.graph.split import find_with_twins
from pathkb.graph.stored import check_relations
from pathkb.graph.view import View, Vocabulary
from pathkb.models.model import Model
from pathkb.parallel import cluster
from pathkb.settings import resolve
from pathkb.typing import Facts, Labelled, WalkerName
from pathkb.walk.adjacency import MOST_EDGES
from pathkb.walk.cypher import CypherWalker
from pathkb.walk.paths import Bounds
from pathkb.walk.snapshot import SnapshotWalker
from pathkb.walk.walker import Walker
from pathkb.workspace import Workspace
from pathkb_cypher.database import Database
from pathkb_cypher.errors import PathkbError
from pathkb_cypher.progress import log

LARGE_JOB = 100_000  # facts to explain x mean degree²: a rough measure of the paths to walk
BYTES_AN_EDGE = 100  # at the peak of building a snapshot


def fits_in_memory(edges: int) -> bool:
    return bool(edges <= min(MOST_EDGES, psutil.virtual_memory().total / BYTES_AN_EDGE))


class Job:
    def __init__(
        self,
        workspace: Workspace,
        db: Database,
        relations: Sequence[str],
        walker: WalkerName,
        valid: Facts = NO_FACTS,
        test: Facts = NO_FACTS,
        taught: Sequence[str] = (),
        excluded: Sequence[str] = (),
    ) -> None:
        """The job is about `relations`, else those of `test`, else `taught`, else all.

        The graph need not have the `taught` ones: those of labelled pairs, or of a model.
        It is read as if it lacked the `excluded` ones.
        """
        if walker not in ("auto", "cypher", "snapshot"):
            raise PathkbError(f"There is no walker '{walker}'. Choose auto, cypher or snapshot.")
        self.db, self.size, self.valid = db, db.read("size").data(), valid
        if cluster.get():
            if walker == "cypher":
                raise PathkbError("Dask workers walk on a snapshot. Leave out --walker cypher.")
            walker = "snapshot"
        if walker == "auto" and not fits_in_memory(self.size["edges"]):
            walker = "cypher"
        self._excluded, self._hubs = frozenset(excluded), workspace.hubs_file(db.schema)
        self._whole = self.graph = read_graph(workspace, db).without(relations=excluded)
        self.hold_out(test)
        self.relations = self._check(relations, test["relation"].tolist() or taught, taught)
        if walker == "auto":
            facts = sum(self.graph.relations[relation] for relation in self.relations)
            walker = "snapshot" if facts * self.graph.mean_degree**2 > LARGE_JOB else "cypher"
        log.info("Using the %s walker.", walker)
        self.walker_name = walker

    def hold_out(self, test: Facts) -> None:
        """Hide these and the validation facts, where the graph has them, and their twins."""
        self.valid = self.valid[~among(self.valid, test)]
        self._walkers: dict[Vocabulary, Walker] = {}
        held_out = concat([self.valid, test])
        if len(held_out) and len(hidden := find_with_twins(self._whole, held_out)):
            self.graph = self._whole.without(hidden)
            if found := among(hidden, self.valid).sum():
                log.info("Hiding %d validation facts that the graph has.", found)

    def walker(self, vocabulary: Vocabulary | None = None) -> Walker:
        """With a model's vocabulary, the walker numbers its steps as that model does."""
        view = View(
            vocabulary or self._vocabulary, self.graph.hidden, self.db.schema, self._excluded
        )
        if view.vocabulary not in self._walkers:
            self._walkers[view.vocabulary] = (
                CypherWalker(self.db, view, self._hubs)
                if self.walker_name == "cypher"
                else SnapshotWalker(self.graph, view)
            )
        return self._walkers[view.vocabulary]

    def load(self, folder: Path) -> Model:
        """A model, ready for this graph."""
        model = Model.load(folder)
        if model.manifest.fingerprint == self.graph.fingerprint:
            return model
        return model.moved_to(self.walker(model.manifest.vocabulary), self.graph.entities)

    def manifest(
        self, method: str, given: Mapping[str, Any], seed: int, pairs: Labelled = NO_PAIRS
    ) -> Manifest:
        settings = resolve(given, method, self.graph.mean_degree)
        labelled = [pairs.rename(columns={"label": "text"})]
        return Manifest(
            relations=tuple(self.relations),
            fingerprint=self.graph.fingerprint,
            size=self.size,
            valid=fingerprint([self.valid]),
            hidden=len(self.graph.hidden),
            calibration_folds=0,  # until `plan` has cut them
            seed=seed,
            bounds=Bounds.of(settings),
            vocabulary=self._vocabulary,
            method=method,
            settings=settings,
            pairs=fingerprint(labelled) if len(pairs) else None,
        )

    def plan(self, manifest: Manifest, pairs: Labelled = NO_PAIRS) -> Plan:
        told = concat([pairs[pairs["label"] & pairs["relation"].isin(self.relations)]])
        told = told[~among(told, self.valid)]
        folds, held_out = cut_folds(self.graph, self.relations, self.valid, told, manifest.seed)
        manifest = replace(manifest, calibration_folds=held_out)
        return Plan.of(manifest, folds, self.graph, self.walker())

    def publish(self, out: Path, manifest: Manifest) -> Dataset:
        """An export to keep, with the edges that training needs where there is no database."""
        check_replaceable(out)
        with atomic_folder(out) as folder:
            export(self.plan(manifest), NO_FACTS, folder)
            write_edges(folder, self.graph.scan)
        return Dataset.open(out)

    @property
    def _vocabulary(self) -> Vocabulary:
        relations = tuple(sorted({*self.graph.relations, *self.relations}))
        return replace(self.graph.vocabulary, relations=relations)

    def _check(
        self, wanted: Sequence[str], named: Sequence[str], taught: Sequence[str]
    ) -> list[str]:
        if not len(self.graph.entities) or not (known := {*self.graph.relations, *taught}):
            raise PathkbError(
                f"There are no facts in {self.db}. Add some with `pathkb load`, or map a graph "
                "that is already there with `pathkb init`."
            )
        check_relations(wanted, known)
        relations = sorted(set(wanted or named or known) & (known - self._excluded))
        if not relations:
            raise PathkbError("The graph has none of the test file's relations. Check its columns.")
        return relations
