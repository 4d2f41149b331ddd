"""The Python API: the commands, on one object.

Methods import the engine when they are called, so that `load` and `query` never wait for Torch.
"""

import contextlib
import weakref
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

import neo4j
import pandas as pd

from pathkb import defaults
from pathkb.graph.edges import NO_FACTS, NO_PAIRS, concat
from pathkb.graph.stored import find_entity
from pathkb.settings import DEFAULT, PATH_FILES, Settings, checked
from pathkb.typing import Facts, File, Labelled, WalkerName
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
from pathkb_loaders.readers.path_files import relation_folders
from pathkb_loaders.records import FACTS, MENTIONS, NAMES, PAIRS, Kind
from pathkb_loaders.source import Options
from pathkb_loaders.summary import LoadSummary

if TYPE_CHECKING:
    from pathkb.flow.complete import Completion
    from pathkb.flow.point import PointQueries
    from pathkb.flow.train import Trainer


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
        self._points: PointQueries | None = None
        weakref.finalize(self, self._session.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the server. The local one stops unless something else is using it."""
        self._points = None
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
        **settings: Unpack[Settings],
    ) -> dict[str, Any]:
        """Export the training paths of these relations, or of all, to the folder `out`."""
        from pathkb.flow.job import Job

        given, held_out = checked(settings, [DEFAULT]), self._facts(valid)
        job = Job(self._session.graph(), _several(relations), walker, held_out)
        dataset = job.publish(Path(out), job.manifest(DEFAULT, given, seed or 0))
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
        method: str | None = None,
        paths: File | None = None,
        pairs: Inputs | None = None,
        valid: Inputs | None = None,
        walker: WalkerName = "auto",
        device: str = "auto",
        seed: int | None = None,
        **settings: Unpack[Settings],
    ) -> Path:
        """Train on the graph or, with no database, on `paths`. Gives the model's folder."""
        path_files = paths is not None and bool(relation_folders(Path(paths)))
        method = method or (PATH_FILES if path_files else DEFAULT)
        with self._trainer([method], device, seed, settings) as trainer:
            from pathkb.flow.job import Job

            if paths is None:
                held_out, told = self._facts(valid), self._pairs(pairs)
                taught = told["relation"].unique().tolist()
                job = Job(
                    self._session.graph(), _several(relations), walker, held_out, taught=taught
                )
                return trainer.from_graph(job, method, told)
            _require(pairs is None, "--paths has its own pairs. Leave out --pairs.")
            _require(
                valid is None and (path_files or not relations),
                "An export fixes these. Give --relation and --valid to `pathkb paths`.",
            )
            if path_files:
                return trainer.from_path_files(Path(paths), _several(relations), method)
            return trainer.from_export(Path(paths), method)

    def complete(
        self,
        relations: str | Sequence[str] = (),
        *,
        min_confidence: float = defaults.MIN_CONFIDENCE,
        missing: float | None = None,
        dry_run: bool = False,
        method: str | None = None,
        model: File | None = None,
        walker: WalkerName = "auto",
        device: str = "auto",
        seed: int | None = None,
        **settings: Unpack[Settings],
    ) -> "Completion":
        """Infer missing facts of these relations, or of all, and write them as INFERRED edges."""
        _require(0 <= min_confidence <= 1, "--min-confidence must be between 0 and 1.")
        _check_missing(missing)
        (method,), taught = _methods(method or (), model, settings)
        with self._trainer([method], device, seed, settings) as trainer:
            from pathkb.flow.complete import complete
            from pathkb.flow.job import Job

            db = self._session.graph() if dry_run else self._session.writable_graph()
            job = Job(db, _several(relations), walker, taught=taught)
            folder = Path(model) if model else trainer.trained_as(trainer.manifest(job, method))
            folder = folder or trainer.from_graph(job, method)
            return complete(job, folder, min_confidence, missing, dry_run)

    def predict(
        self,
        *,
        relation: str,
        head: str | None = None,
        tail: str | None = None,
        top: int = defaults.TOP,
        missing: float | None = None,
        method: str | None = None,
        model: File | None = None,
        walker: WalkerName = "auto",
        device: str = "auto",
        seed: int | None = None,
    ) -> pd.DataFrame:
        """The best answers that are not yet facts, for a head or a tail given by id or name."""
        _require((head is None) != (tail is None), "Give either --head or --tail.")
        _require(top > 0, "--top must be at least 1.")
        _check_missing(missing)
        with self._trainer(_methods(method or (), model, {})[0], device, seed, {}) as trainer:
            from pathkb.flow.point import PointQueries

            db = self._session.graph()
            labels = db.schema.ends(relation)[head is None]
            question = (find_entity(db, head or tail or "", labels), relation, head is None)
            folder = Path(model) if model else trainer.covering(db, relation, method, walker)
            self._points = self._points or PointQueries()
            return self._points.predict(db, folder, walker, question, top, missing)

    def rules(
        self,
        relation: str,
        *,
        top: int = defaults.TOP,
        method: str | None = None,
        model: File | None = None,
        walker: WalkerName = "auto",
        device: str = "auto",
        seed: int | None = None,
    ) -> pd.DataFrame:
        """The relation's most predictive path types: those seen in training, then unseen ones."""
        _require(top > 0, "--top must be at least 1.")
        with self._trainer(_methods(method or (), model, {})[0], device, seed, {}) as trainer:
            from pathkb.flow.rules import rules

            db = self._session.graph()
            folder = Path(model) if model else trainer.covering(db, relation, method, walker)
            return rules(db, folder, relation, walker, top)

    def evaluate(
        self,
        test: Inputs | None = None,
        *,
        pairs: Inputs | None = None,
        paths: File | None = None,
        relations: str | Sequence[str] = (),
        method: str | Sequence[str] = (),
        valid: Inputs | None = None,
        train_pairs: Inputs | None = None,
        model: File | None = None,
        walker: WalkerName = "auto",
        device: str = "auto",
        seed: int | None = None,
        **settings: Unpack[Settings],
    ) -> dict[str, Any]:
        """Ranks of `test` facts, or the average precision of labelled `pairs` or of the path-RNN
        authors' `paths`. With none of them it holds facts out itself. It trains if it must."""
        tests = sum(given is not None for given in (test, pairs, paths))
        _require(tests <= 1, "Give only one of --test, --pairs and --paths.")
        methods, taught = _methods(
            method or (PATH_FILES if paths and not model else ()), model, settings
        )
        with self._trainer(methods, device, seed, settings) as trainer:
            from pathkb.flow.evaluate import Evaluation
            from pathkb.flow.job import Job

            evaluation = Evaluation(trainer, methods, Path(model) if model else None)
            wanted = _several(relations)
            if paths is not None:
                _require(valid is None and train_pairs is None, "--paths has its own pairs.")
                return evaluation.on_path_files(Path(paths), wanted)
            facts, judged, told = self._facts(test), self._pairs(pairs), self._pairs(train_pairs)
            taught += told["relation"].unique().tolist()
            held_out = self._facts(valid), concat([facts, judged])
            job = Job(self._session.graph(), wanted, walker, *held_out, taught)
            return evaluation.on_graph(job, wanted, facts, judged, told)

    @contextlib.contextmanager
    def _trainer(
        self, methods: Sequence[str], device: str, seed: int | None, settings: Settings
    ) -> Iterator["Trainer"]:
        given = checked(settings, methods)
        from pathkb.flow.train import Trainer
        from pathkb.models.device import choose_device, one_thread

        with one_thread():
            yield Trainer(self._workspace, choose_device(device), seed, given)

    def _facts(self, given: Inputs | None) -> Facts:
        return NO_FACTS if given is None else concat([self._read(given, FACTS)])

    def _pairs(self, given: Inputs | None) -> Labelled:
        return NO_PAIRS if given is None else self._read(given, PAIRS).drop_duplicates()

    def _read(self, given: Inputs, kind: Kind) -> pd.DataFrame:
        with self._workspace.scratch() as scratch:
            inputs = list(sources(given, kind, Options(), scratch))
            return ingest.read_records(inputs, kind, self._session)


def _methods(
    named: str | Sequence[str], model: File | None, settings: Settings
) -> tuple[list[str], list[str]]:
    """The methods to use, and the relations of `model`, which fixes the method and settings."""
    methods = list(dict.fromkeys(_several(named)))
    if model is None:
        return methods or [DEFAULT], []
    from pathkb.models.model import read_manifest

    manifest = read_manifest(Path(model))
    _require(
        methods in ([], [manifest.method]) and all(value is None for value in settings.values()),
        f"--model fixes the method, {manifest.method}, and its settings. Leave them out.",
    )
    return [manifest.method], list(manifest.relations)


def _check_missing(missing: float | None) -> None:
    _require(missing is None or 0 < missing < float("inf"), "--missing must be above 0.")


def _several(relations: str | Sequence[str]) -> list[str]:
    return [relations] if isinstance(relations, str) else list(relations)


def _require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise PathkbError(otherwise)
