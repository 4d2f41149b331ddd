"""The Python API: the commands, on one object.

Methods import the engine when they are called, so that `load` and `query` never wait for Torch.
"""

import weakref
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import neo4j
import pandas as pd

from pathkb import defaults
from pathkb.graph.edges import NO_FACTS, concat
from pathkb.graph.stored import find_entity
from pathkb.session import Session
from pathkb.typing import Facts, File, WalkerName
from pathkb.workspace import Workspace
from pathkb_cypher.adhoc import run_query
from pathkb_cypher.errors import PathkbError
from pathkb_loaders import ingest
from pathkb_loaders.records import FACTS, MENTIONS, NAMES
from pathkb_loaders.source import Source

if TYPE_CHECKING:
    from pathkb.flow.complete import Completion


class KnowledgeBase:
    """A graph in Neo4j, and a workspace for its models.

    The server is `driver`'s, else the one that `env_file` or NEO4J_URI names, else a local one in
    the workspace. `yes` agrees to the first write to a server of your own. A `driver` stays yours
    to close.
    """

    def __init__(
        self,
        driver: neo4j.Driver | None = None,
        *,
        database: str | None = None,
        env_file: File | None = None,
        workspace: File | None = None,
        yes: bool = False,
    ) -> None:
        self._workspace = Workspace(workspace)
        settings = Path(env_file) if env_file else None
        self._session = Session(self._workspace, driver, database, settings, yes)
        weakref.finalize(self, self._session.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the server. The local one stops unless something else is using it."""
        self._session.close()

    def load(
        self,
        facts: File | Sequence[File] = (),
        *,
        text: File | Sequence[File] = (),
        names: File | Sequence[File] = (),
    ) -> ingest.LoadSummary:
        """Add facts, textual triples and names. All files are checked before the first write."""
        given = ((FACTS, facts), (MENTIONS, text), (NAMES, names))
        inputs = [(kind, Source(Path(file))) for kind, files in given for file in _several(files)]
        if not inputs:
            raise PathkbError("There is nothing to load. Name a file of facts, --text or --names.")
        with self._workspace.scratch() as scratch:
            return ingest.load(inputs, scratch, self._session.writable_graph)

    def stats(self) -> dict[str, int]:
        """The numbers of entities, relations, facts, mentions and inferred edges."""
        return self._session.graph().read("stats").data()

    def query(
        self, cypher: str, parameters: Mapping[str, Any] | None = None, *, write: bool = False
    ) -> pd.DataFrame:
        """The rows of a Cypher query, which may change the database only with `write`."""
        db = self._session.announced() if write else self._session.db
        columns, rows = run_query(db, cypher, parameters or {}, write)
        return pd.DataFrame(rows, columns=columns, dtype=object)  # a null leaves integers whole

    def paths(
        self,
        out: File,
        relations: str | Sequence[str] = (),
        *,
        valid: File | None = None,
        walker: WalkerName = "auto",
        seed: int | None = None,
    ) -> dict[str, Any]:
        """Export the training paths of these relations, or of all, to the folder `out`."""
        from pathkb.flow.job import Job

        held_out = _facts(valid)
        job = Job(self._session.graph(), _several(relations), walker, held_out)
        dataset = job.publish(Path(out), seed or 0)
        counts = {"queries": sum(dataset.queries), "path_types": len(dataset.trie)}
        return {
            "out": str(out),
            "relations": len(job.relations),
            **counts,
            "walker": job.walker_name,
        }

    def train(
        self,
        relations: str | Sequence[str] = (),
        *,
        paths: File | None = None,
        valid: File | None = None,
        walker: WalkerName = "auto",
        device: str = "auto",
        seed: int | None = None,
    ) -> Path:
        """Train on the graph or, with no database, on an export. Gives the model's folder."""
        from pathkb.flow.job import Job
        from pathkb.flow.train import Trainer

        trainer = Trainer(self._workspace, device, seed)
        if paths is None:
            held_out = _facts(valid)
            return trainer.from_graph(
                Job(self._session.graph(), _several(relations), walker, held_out)
            )
        if relations or valid:
            raise PathkbError(
                "An export fixes these. Give --relation and --valid to `pathkb paths`."
            )
        return trainer.from_export(Path(paths))

    def complete(
        self,
        relations: str | Sequence[str] = (),
        *,
        min_confidence: float = defaults.MIN_CONFIDENCE,
        missing: float | None = None,
        dry_run: bool = False,
        model: File | None = None,
        walker: WalkerName = "auto",
        device: str = "auto",
        seed: int | None = None,
    ) -> "Completion":
        """Infer missing facts of these relations, or of all, and write them as INFERRED edges."""
        from pathkb.flow.complete import complete
        from pathkb.flow.job import Job
        from pathkb.flow.train import Trainer
        from pathkb.models.model import read_manifest

        _require(0 <= min_confidence <= 1, "--min-confidence must be between 0 and 1.")
        _require(missing is None or 0 < missing < float("inf"), "--missing must be above 0.")
        trainer = Trainer(self._workspace, device, seed)
        db = self._session.graph() if dry_run else self._session.writable_graph()
        if model and not relations:
            relations = read_manifest(Path(model)).relations
        job = Job(db, _several(relations), walker)
        folder = Path(model) if model else trainer.up_to_date(job)
        return complete(job, folder, min_confidence, missing, dry_run)

    def predict(
        self,
        *,
        relation: str,
        head: str | None = None,
        tail: str | None = None,
        top: int = defaults.TOP,
        missing: float | None = None,
        model: File | None = None,
        walker: WalkerName = "auto",
        device: str = "auto",
        seed: int | None = None,
    ) -> pd.DataFrame:
        """The best answers that are not yet facts, for a head or a tail given by id or name."""
        from pathkb.flow.job import Job
        from pathkb.flow.predict import predict
        from pathkb.flow.train import Trainer

        _require((head is None) != (tail is None), "Give either --head or --tail.")
        _require(top > 0, "--top must be at least 1.")
        _require(missing is None or 0 < missing < float("inf"), "--missing must be above 0.")
        db, trainer = self._session.graph(), Trainer(self._workspace, device, seed)
        question = (find_entity(db, head or tail or ""), relation, head is None)
        folder = Path(model) if model else trainer.latest(lambda found: relation in found.relations)
        folder = folder or trainer.from_graph(Job(db, [relation], walker))
        return predict(db, folder, walker, question, top, missing)

    def evaluate(
        self,
        test: File,
        *,
        valid: File | None = None,
        walker: WalkerName = "auto",
        device: str = "auto",
        seed: int | None = None,
    ) -> dict[str, float]:
        """Filtered ranks of the test facts, from both ends. It trains if it must."""
        from pathkb.flow.evaluate import evaluate
        from pathkb.flow.train import Trainer

        trainer, files = Trainer(self._workspace, device, seed), (_facts(test), _facts(valid))
        return evaluate(self._session.graph(), trainer, *files, walker)


def _several(values: Any) -> list[Any]:
    return [values] if isinstance(values, str | PathLike) else list(values)


def _facts(file: File | None) -> Facts:
    return NO_FACTS if file is None else concat([ingest.read_facts(Source(Path(file)))])


def _require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise PathkbError(otherwise)
