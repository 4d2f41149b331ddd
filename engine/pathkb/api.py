"""The Python API: the commands, on one object.

Methods import the engine when they are called, so that `load` and `query` never wait for Torch.
"""

import contextlib
import weakref
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

import neo4j
import pandas as pd

from pathkb import defaults
from pathkb.flow.given import Given
from pathkb.flow.review import STORED, Selection, read_verdicts
from pathkb.graph.edges import FACT, concat
from pathkb.graph.stored import check_relations, read_names, read_relations
from pathkb.output.export import check_out, write_edges
from pathkb.output.spool import as_frame
from pathkb.settings import DEFAULT, PATH_FILES, Settings, checked
from pathkb.typing import File, WalkerName
from pathkb.workspace import Workspace
from pathkb_cypher import verdicts
from pathkb_cypher.adhoc import run_query
from pathkb_cypher.config import FILE, config_text, read_config
from pathkb_cypher.connection import configured_address
from pathkb_cypher.errors import PathkbError
from pathkb_cypher.propose import propose_schema
from pathkb_cypher.run import Rows, read_runs, undo
from pathkb_cypher.schema import Schema
from pathkb_cypher.session import Session
from pathkb_cypher.verdicts import Verdict
from pathkb_loaders import ingest
from pathkb_loaders.inputs import Inputs, sources
from pathkb_loaders.readers.path_files import relation_folders
from pathkb_loaders.records import FACTS, MENTIONS, NAMES
from pathkb_loaders.source import Options
from pathkb_loaders.summary import LoadSummary

if TYPE_CHECKING:
    import networkx as nx

    from pathkb.flow.complete import Completion
    from pathkb.flow.point import PointQueries
    from pathkb.flow.train import Trainer


RUN = [
    "run",
    "state",
    "started",
    "finished",
    "written",
    "retired",
    "model",
    "relations",
    "settings",
]


class KnowledgeBase:
    """A graph in Neo4j, and a workspace for its models.

    The server is `driver`'s, else the one that `env_file` or NEO4J_URI names, else a local one in
    the workspace. `yes` agrees to the first write to a server of your own. A `driver` stays yours
    to close. If the file `config` exists, it maps a graph of your own. With the address of a Dask
    `scheduler`, its workers do the bulk of `paths`, `train`, `complete` and `evaluate`.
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
        scheduler: str | None = None,
    ) -> None:
        self._scheduler = scheduler
        self._workspace, self._config = Workspace(workspace), Path(config)
        server = driver or configured_address(Path(env_file) if env_file else None)
        schema = read_config(self._config) if self._config.exists() else Schema()
        self._session = Session(server or self._workspace.local_server, database, schema, yes)
        self._given = Given(self._workspace, self._session)
        weakref.finalize(self, self._session.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the server. The local one stops unless something else is using it."""
        vars(self).pop("_points", None)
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

        given, held_out = checked(settings, [DEFAULT]), self._given.facts(valid)
        with self._workers():
            job = Job(self._workspace, self._session.graph(), _several(relations), walker, held_out)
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
        with self._trainer([method], device, seed, settings) as trainer, self._workers():
            from pathkb.flow.job import Job

            if paths is None:
                held_out, told = self._given.facts(valid), self._given.pairs(pairs)
                taught = told["relation"].unique().tolist()
                job = Job(
                    self._workspace,
                    self._session.graph(),
                    _several(relations),
                    walker,
                    held_out,
                    taught=taught,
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
        head: str | Sequence[str] = (),
        tail: str | Sequence[str] = (),
        head_file: Inputs | None = None,
        tail_file: Inputs | None = None,
        top: int | None = None,
        exclude_relations: str | Sequence[str] = (),
        min_confidence: float | None = None,
        missing: float | None = None,
        dry_run: bool = False,
        out: File | None = None,
        method: str | None = None,
        model: File | None = None,
        walker: WalkerName = "auto",
        device: str = "auto",
        seed: int | None = None,
        **settings: Unpack[Settings],
    ) -> "Completion":
        """Infer missing facts of these relations, or of all, and write them as INFERRED edges."""
        least = defaults.threshold(min_confidence, top)
        _check_numbers(least, top, missing)
        wanted, excluded = _several(relations), _several(exclude_relations)
        _require(
            not set(wanted) & set(excluded), "A relation that is excluded cannot be completed."
        )
        destination = check_out(Path(out)) if out else not dry_run
        (method,), taught = _methods(method or (), model, settings)
        with self._trainer([method], device, seed, settings) as trainer, self._workers():
            from pathkb.flow.complete import complete
            from pathkb.flow.job import Job
            from pathkb.infer.assess import Scope

            db = self._session.writable_graph() if destination is True else self._session.graph()
            check_relations(excluded, read_relations(db))
            heads = self._given.entities(_several(head), head_file, wanted, 0)
            tails = self._given.entities(_several(tail), tail_file, wanted, 1)
            job = Job(self._workspace, db, wanted, walker, taught=taught, excluded=excluded)
            folder = Path(model) if model else trainer.trained_as(trainer.manifest(job, method))
            folder = folder or trainer.from_graph(job, method)
            scope = Scope(job.relations, least, top, heads, tails)
            return complete(self._workspace, job, folder, scope, missing, destination)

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
        from pathkb.flow.point import predict
        from pathkb.infer.assess import Scope

        _require((head is None) != (tail is None), "Give either --head or --tail.")
        _check_numbers(top=top, missing=missing)
        heads = self._given.entities([] if head is None else [head], None, [relation], 0)
        tails = self._given.entities([] if tail is None else [tail], None, [relation], 1)
        with self._asking([relation], method, model, walker, device, seed) as folder:
            inference = self._points.inference(
                self._session.db, folder, [relation], 1, walker, missing
            )
            return predict(inference, Scope([relation], 0, top, heads, tails))

    def score(
        self,
        triples: Inputs,
        *,
        missing: float | None = None,
        method: str | None = None,
        model: File | None = None,
        walker: WalkerName = "auto",
        device: str = "auto",
        seed: int | None = None,
    ) -> pd.DataFrame:
        """A score and a confidence for each of these triples, in their order."""
        from pathkb.flow.point import score

        _check_numbers(missing=missing)
        rows = self._given.resolved(self._given.records(triples, FACTS), lenient=True)
        relations = rows["relation"][rows["note"].isna()].unique().tolist()
        _require(bool(relations), f"No triple can be scored. {rows['place'][0]}{rows['note'][0]}.")
        with self._asking(relations, method, model, walker, device, seed) as folder:
            db = self._session.db
            return score(
                self._points.inference(db, folder, relations, len(rows), walker, missing), rows
            )

    def explain(
        self,
        head: str,
        relation: str,
        tail: str,
        *,
        missing: float | None = None,
        method: str | None = None,
        model: File | None = None,
        walker: WalkerName = "auto",
        device: str = "auto",
        seed: int | None = None,
    ) -> dict[str, Any]:
        """What speaks for any triple, what the graph says of it, and the Cypher that draws it."""
        from pathkb.flow.point import explain

        _check_numbers(missing=missing)
        triple, db = self._given.triple(head, relation, tail), self._session.db
        with self._asking([relation], method, model, walker, device, seed) as folder:
            return explain(
                self._points.inference(db, folder, [relation], 1, walker, missing), db, triple
            )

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
        from pathkb.flow.job import Job
        from pathkb.flow.rules import rules

        _check_numbers(top=top)
        db = self._session.graph()
        with self._asking([relation], method, model, walker, device, seed) as folder:
            return rules(Job(self._workspace, db, [relation], walker), folder, relation, top)

    def inferred(
        self,
        relations: str | Sequence[str] = (),
        *,
        entity: str | None = None,
        min_confidence: float = 0,
        run: str | None = None,
        top: int | None = None,
    ) -> pd.DataFrame:
        """The proposals in the graph, the most confident first. `entity` may be at either end."""
        selection = _selection(relations, entity, min_confidence, run, top)
        return as_frame(selection.batches(self._session.graph()), STORED)

    def export(
        self,
        out: File,
        relations: str | Sequence[str] = (),
        *,
        entity: str | None = None,
        min_confidence: float = 0,
        run: str | None = None,
        top: int | None = None,
    ) -> int:
        """Write what `inferred` gives to a .csv, .parquet, .nt or .graphml file, and count it."""
        selection, path = (
            _selection(relations, entity, min_confidence, run, top),
            check_out(Path(out)),
        )
        return write_edges(path, selection.batches(self._session.graph()), STORED)

    def report(
        self,
        out: File = defaults.REPORT,
        relations: str | Sequence[str] = (),
        *,
        entity: str | None = None,
        min_confidence: float = 0,
        run: str | None = None,
        top: int | None = None,
    ) -> int:
        """Write a self-contained HTML page about what `inferred` gives, and count its edges."""
        from pathkb.flow.report import report

        selection = _selection(relations, entity, min_confidence, run, top)
        _require(
            Path(out).suffix.lower() in (".html", ".htm"), f"The name of {out} must end in .html."
        )
        return report(self._session.graph(), selection, Path(out))

    def evidence_graph(self, edge: "Mapping[str, Any] | pd.Series[Any]") -> "nx.MultiDiGraph[str]":
        """An edge with the paths that speak for it. `edge` is a row of edges, or an explanation."""
        from pathkb.output.network import evidence_graph

        row = {str(key): value for key, value in edge.items()}
        ids = [row["head"], row["tail"], *row["via"]]
        return evidence_graph(row, read_names(self._session.graph(), ids))

    def accept(
        self, *triple: str, file: Inputs | None = None, why: str | None = None
    ) -> dict[str, int]:
        """Make a fact of a head, relation and tail, or of the rows that `file` marks so."""
        rows = self._judged(triple, file, "accepted", why)
        return verdicts.give(self._session.writable_graph(), "accepted", rows)

    def reject(
        self, *triple: str, file: Inputs | None = None, why: str | None = None
    ) -> dict[str, int]:
        """Remove a proposal, or those that `file` marks so, and never propose it again."""
        rows = self._judged(triple, file, "rejected", why)
        return verdicts.give(self._session.writable_graph(), "rejected", rows)

    def revoke(self, *triple: str, file: Inputs | None = None) -> dict[str, int]:
        """Take back the verdict on a triple, or on those of `file`."""
        rows = self._judged(triple, file, None, None)
        return verdicts.revoke(self._session.writable_graph(), rows)

    def verdicts(self) -> pd.DataFrame:
        """The accepted and rejected triples, the newest first."""
        return read_verdicts(self._session.graph())

    def runs(self) -> pd.DataFrame:
        """The completion runs, the newest first."""
        runs = [
            run | {"model": run["settings"].get("model")}
            for run in read_runs(self._session.graph())
        ]
        return pd.DataFrame(runs, columns=RUN, dtype=object)

    def undo(self) -> dict[str, Any]:
        """Take back the newest run that still stands, and restore what was there before it."""
        return undo(self._session.writable_graph())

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
        with self._trainer(methods, device, seed, settings) as trainer, self._workers():
            from pathkb.flow.evaluate import Evaluation
            from pathkb.flow.job import Job

            evaluation = Evaluation(trainer, methods, Path(model) if model else None)
            wanted = _several(relations)
            if paths is not None:
                _require(valid is None and train_pairs is None, "--paths has its own pairs.")
                return evaluation.on_path_files(Path(paths), wanted)
            facts, judged, told = (
                self._given.facts(test),
                self._given.pairs(pairs),
                self._given.pairs(train_pairs),
            )
            taught += told["relation"].unique().tolist()
            held_out = self._given.facts(valid), concat([facts, judged])
            job = Job(self._workspace, self._session.graph(), wanted, walker, *held_out, taught)
            return evaluation.on_graph(job, wanted, facts, judged, told)

    def _workers(self) -> contextlib.AbstractContextManager[None]:
        if not self._scheduler:
            return contextlib.nullcontext()
        _require(bool(find_spec("distributed")), "--scheduler needs Dask: install 'pathkb[dask]'.")
        from pathkb.cluster import connected

        return connected(self._scheduler)

    @contextlib.contextmanager
    def _trainer(
        self, methods: Sequence[str], device: str, seed: int | None, settings: Settings
    ) -> Iterator["Trainer"]:
        given = checked(settings, methods)
        from pathkb.flow.train import Trainer
        from pathkb.models.device import choose_device, one_thread

        with one_thread():
            yield Trainer(self._workspace, choose_device(device), seed, given)

    @contextlib.contextmanager
    def _asking(
        self,
        relations: Sequence[str],
        method: str | None,
        model: File | None,
        walker: WalkerName,
        device: str,
        seed: int | None,
    ) -> Iterator[Path]:
        """`model`, else the newest one for the relations, else a new one."""
        with self._trainer(_methods(method or (), model, {})[0], device, seed, {}) as trainer:
            db = self._session.db  # the caller has checked its graph
            yield Path(model) if model else trainer.covering(db, relations, method, walker)

    @cached_property
    def _points(self) -> "PointQueries":
        from pathkb.flow.point import PointQueries

        return PointQueries(self._workspace)

    def _judged(
        self, triple: Sequence[str], file: Inputs | None, verdict: Verdict | None, why: str | None
    ) -> Rows:
        _require(
            len(triple) == (3 if file is None else 0),
            "Give a head, a relation and a tail, or a file.",
        )
        rows = (
            self._given.triple(*triple).assign(why="")
            if file is None
            else self._given.reviewed(file, verdict)
        )
        return [
            row | {"why": row["why"] or why}
            for row in rows[[*FACT, "place", "why"]].to_dict("records")
        ]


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


def _selection(
    relations: str | Sequence[str],
    entity: str | None,
    least: float,
    run: str | None,
    top: int | None,
) -> Selection:
    _check_numbers(least, top)
    return Selection(_several(relations), entity, least, run, top)


def _check_numbers(least: float = 0, top: int | None = None, missing: float | None = None) -> None:
    _require(0 <= least <= 1, "--min-confidence must be between 0 and 1.")
    _require(top is None or top > 0, "--top must be at least 1.")
    _require(missing is None or 0 < missing < float("inf"), "--missing must be above 0.")


def _several(relations: str | Sequence[str]) -> list[str]:
    return [relations] if isinstance(relations, str) else list(relations)


def _require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise PathkbError(otherwise)
