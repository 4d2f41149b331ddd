"""The Python API: the commands, on one object.

Methods import the engine when they are called, so that `load` and `query` never wait for Torch.
"""

import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import neo4j
import pandas as pd

from pathkb import defaults
from pathkb.graph.edges import NO_FACTS, concat
from pathkb.graph.stored import find_entity
from pathkb.typing import Facts, File, WalkerName
from pathkb.workspace import Workspace
from pathkb_cypher.adhoc import run_query
from pathkb_cypher.config import FILE, config_text, read_config
from pathkb_cypher.connection import configured_address
from pathkb_cypher.errors import PathkbError
from pathkb_cypher.propose import propose_schema
from pathkb_cypher.schema import Schema
from pathkb_cypher.session import Session
from pathkb_loaders import ingest
from pathkb_loaders.inputs import Inputs, sources
from pathkb_loaders.records import FACTS, MENTIONS, NAMES
from pathkb_loaders.source import Options
from pathkb_loaders.summary import LoadSummary

if TYPE_CHECKING:
    from pathkb.flow.complete import Completion


class KnowledgeBase:
    """A graph in Neo4j, and a workspace for its models.

    The server is `driver`'s, else the one that `env_file` or NEO4J_URI names, else a local one in
    the workspace. `yes` agrees to the first write to a server of your own. A `driver` stays yours
    to close. If the file `config` exists, it maps a graph of your own.
    """

    def __init__(
        self,
        driver: neo4j.Driver | None = None,
        *,
        database: str | None = None,
        env_file: File | None = None,
        workspace: File | None = None,
        config: File = FILE,
        yes: bool = False,
    ) -> None:
        self._workspace, self._config = Workspace(workspace), Path(config)
        server = driver or configured_address(Path(env_file) if env_file else None)
        schema = read_config(self._config) if self._config.exists() else Schema()
        self._session = Session(server or self._workspace.local_server, database, schema, yes)
        weakref.finalize(self, self._session.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the server. The local one stops unless something else is using it."""
        self._session.close()

    def init(self) -> Schema:
        """Propose a mapping for a graph that is already in Neo4j, and write it to `config`."""
        _require(not self._config.exists(), f"{self._config} exists. Edit it, or remove it first.")
        schema, notes = propose_schema(self._session.db)
        self._config.write_text(config_text(schema, notes), encoding="utf-8")
        self._session.use_schema(schema)
        return schema

    def load(
        self,
        facts: Inputs = (),
        *,
        text: Inputs = (),
        names: Inputs = (),
        format: str | None = None,
        encoding: str = "utf-8",
        language: str = "en",
        skip_bad: bool = False,
        dry_run: bool = False,
        remove: bool = False,
    ) -> LoadSummary:
        """Add facts, textual triples and names. All input is checked before the first write.

        Each may be a file, a folder, "-" for standard input, a DataFrame, a networkx graph, or a
        list of those. With `remove`, the facts are retracted instead.
        """
        options = Options(format, encoding, language, skip_bad)
        with self._workspace.scratch() as scratch:
            given = ((FACTS, facts), (MENTIONS, text), (NAMES, names))
            inputs = [one for kind, many in given for one in sources(many, kind, options, scratch)]
            _require(bool(inputs), "There is nothing to load. Name a file, --text or --names.")
            bad_lines = self._workspace.bad_lines_file()
            return ingest.load(inputs, self._session, scratch, bad_lines, dry_run, remove)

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
        valid: Inputs | None = None,
        walker: WalkerName = "auto",
        seed: int | None = None,
    ) -> dict[str, Any]:
        """Export the training paths of these relations, or of all, to the folder `out`."""
        from pathkb.flow.job import Job

        held_out = self._facts(valid)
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
        valid: Inputs | None = None,
        walker: WalkerName = "auto",
        device: str = "auto",
        seed: int | None = None,
    ) -> Path:
        """Train on the graph or, with no database, on an export. Gives the model's folder."""
        from pathkb.flow.job import Job
        from pathkb.flow.train import Trainer

        trainer = Trainer(self._workspace, device, seed)
        if paths is None:
            held_out = self._facts(valid)
            return trainer.from_graph(
                Job(self._session.graph(), _several(relations), walker, held_out)
            )
        if relations or valid is not None:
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
        labels = db.schema.ends(relation)[head is None]
        question = (find_entity(db, head or tail or "", labels), relation, head is None)
        folder = Path(model) if model else trainer.latest(lambda found: relation in found.relations)
        folder = folder or trainer.from_graph(Job(db, [relation], walker))
        return predict(db, folder, walker, question, top, missing)

    def evaluate(
        self,
        test: Inputs,
        *,
        valid: Inputs | None = None,
        walker: WalkerName = "auto",
        device: str = "auto",
        seed: int | None = None,
    ) -> dict[str, float]:
        """Filtered ranks of the test facts, from both ends. It trains if it must."""
        from pathkb.flow.evaluate import evaluate
        from pathkb.flow.train import Trainer

        trainer, files = (
            Trainer(self._workspace, device, seed),
            (self._facts(test), self._facts(valid)),
        )
        return evaluate(self._session.graph(), trainer, *files, walker)

    def _facts(self, given: Inputs | None) -> Facts:
        if given is None:
            return NO_FACTS
        with self._workspace.scratch() as scratch:
            inputs = list(sources(given, FACTS, Options(), scratch))
            return concat([ingest.read_facts(inputs, self._session)])


def _several(relations: str | Sequence[str]) -> list[str]:
    return [relations] if isinstance(relations, str) else list(relations)


def _require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise PathkbError(otherwise)
