"""The graph as one bulk command sees it: read once, with held-out facts hidden, and a walker."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import psutil

from pathkb.dataset.export import export
from pathkb.dataset.store import Dataset, check_replaceable, write_edges
from pathkb.files import atomic_folder
from pathkb.graph.edges import NO_FACTS, among, concat
from pathkb.graph.split import find_with_twins
from pathkb.graph.stored import did_you_mean, scan_edges
from pathkb.graph.survey import survey
from pathkb.graph.view import View, Vocabulary
from pathkb.typing import Facts, Scan, WalkerName
from pathkb.walk.cypher import CypherWalker
from pathkb.walk.snapshot import SnapshotWalker
from pathkb.walk.walker import Walker
from pathkb_cypher.database import Database
from pathkb_cypher.errors import PathkbError
from pathkb_cypher.progress import log

LARGE_JOB = 100_000  # facts to explain x mean degree²: a rough measure of the paths to walk
BYTES_AN_EDGE = 300  # at the peak of building a snapshot


class Job:
    def __init__(
        self,
        db: Database,
        relations: Sequence[str],
        walker: WalkerName,
        valid: Facts = NO_FACTS,
        test: Facts = NO_FACTS,
    ) -> None:
        """The job is about `relations`, else those of `test`, else all."""
        if walker not in ("auto", "cypher", "snapshot"):
            raise PathkbError(f"There is no walker '{walker}'. Choose auto, cypher or snapshot.")
        self.db, self.size, self.valid = db, db.read("size").data(), valid[~among(valid, test)]
        if walker == "auto" and self.size["edges"] * BYTES_AN_EDGE > psutil.virtual_memory().total:
            walker = "cypher"
        scan: Scan = partial(scan_edges, db)
        if walker != "cypher":
            scan = list(scan()).copy
        self.graph = survey(scan)
        held_out = concat([valid, test])
        if len(held_out) and len(hidden := find_with_twins(self.graph, held_out)):
            log.info("Hiding %d held-out facts, or their twins, that the graph has.", len(hidden))
            self.graph = survey(scan, hidden)
        self.relations = self._check(relations, test)
        if walker == "auto":
            facts = sum(self.graph.relations[relation] for relation in self.relations)
            walker = "snapshot" if facts * self.graph.mean_degree**2 > LARGE_JOB else "cypher"
        log.info("Using the %s walker.", walker)
        self.walker_name = walker
        self._walkers: dict[Vocabulary, Walker] = {}

    def walker(self, vocabulary: Vocabulary | None = None) -> Walker:
        """With a model's vocabulary, the walker numbers its steps as that model does."""
        view = View(vocabulary or self.graph.vocabulary, self.graph.hidden, self.db.schema)
        if view.vocabulary not in self._walkers:
            self._walkers[view.vocabulary] = (
                CypherWalker(self.db, view)
                if self.walker_name == "cypher"
                else SnapshotWalker(self.graph, view)
            )
        return self._walkers[view.vocabulary]

    def export(self, folder: Path, seed: int) -> Dataset:
        return export(
            self.graph, self.walker(), self.relations, self.valid, self.size, seed, folder
        )

    def publish(self, out: Path, seed: int) -> Dataset:
        """An export to keep, with the edges that training needs where there is no database."""
        check_replaceable(out)
        with atomic_folder(out) as folder:
            self.export(folder, seed)
            write_edges(folder, self.graph.scan)
        return Dataset.open(out)

    def _check(self, wanted: Sequence[str], test: Facts) -> list[str]:
        known = self.graph.relations
        if not known:
            raise PathkbError(
                f"There are no facts in {self.db}. Add some with `pathkb load`, or map a graph "
                "that is already there with `pathkb init`."
            )
        for relation in wanted:
            if relation not in known:
                raise PathkbError(
                    f"There is no relation '{relation}'.{did_you_mean(relation, known)}"
                )
        relations = sorted(set(wanted or test["relation"].tolist() or known) & set(known))
        if not relations:
            raise PathkbError("The graph has none of the test file's relations. Check its columns.")
        return relations
