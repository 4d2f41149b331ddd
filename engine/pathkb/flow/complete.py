"""A completion run: the stages composed."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

import pandas as pd

from pathkb import defaults
from pathkb.files import file_digest
from pathkb.flow.job import Job
from pathkb.flow.review import read_rejected
from pathkb.graph.edges import fingerprint
from pathkb.graph.stored import read_names
from pathkb.infer.assess import Scope
from pathkb.infer.inference import Inference
from pathkb.infer.tally import Tally, ranked
from pathkb.models.model import WEIGHTS, Model
from pathkb.output.export import write_edges
from pathkb.output.spool import EDGES, Spool, as_frame, write_spool
from pathkb.workspace import Workspace
from pathkb_cypher.database import Database
from pathkb_cypher.errors import PathkbError
from pathkb_cypher.progress import log, track
from pathkb_cypher.run import COLUMNS, Rows, Run, listing


@dataclass(frozen=True, eq=False)
class Completion:
    walker: str
    model: Path
    passed: int  # edges that reached the threshold
    best: pd.DataFrame  # the best few candidates, whether they passed or not
    relations: pd.DataFrame  # each `relation`'s `edges`, and their `precision` or `why` it has none
    spool: Spool = field(repr=False)
    written: int = 0
    out: Path | None = None
    run: str | None = None  # None unless it wrote to the graph
    retired: int = 0  # earlier proposals that it did not renew
    cypher: str | None = None  # the query that lists what was written

    @cached_property
    def edges(self) -> pd.DataFrame:
        """Those that passed, the most confident first. They are in memory from the first use."""
        return ranked(as_frame(self.spool, EDGES))


def complete(
    workspace: Workspace,
    job: Job,
    folder: Path,
    scope: Scope,
    missing: float | None,
    destination: Path | bool,
) -> Completion:
    """The `destination` is a file, or whether to write to the graph."""
    model = job.load(folder)
    asked = replace(scope, relations=predictable(model, scope.relations))
    walker, rejected = job.walker(model.manifest.vocabulary), read_rejected(job.db)
    inference = Inference(model, walker, partial(read_names, job.db), missing, rejected)
    calibration = inference.assessor.calibration
    trees = dict(zip(asked.relations, model.scorer.trie.tree(inference.steps(asked)), strict=True))
    if missing is None:
        _say_assumption([calibration.missing(tree) for tree in trees.values()])

    def infer(into: Path) -> None:
        tally = Tally(scope)
        write_spool(tally.passing(inference.complete(asked, job.graph.entities)), into / "edges")
        write_spool([tally.best], into / "best")
        found = {name: calibration.found[tree] for name, tree in trees.items()}
        tally.by_relation(found).to_parquet(into / "relations")

    ends = [None if ids is None else ids.tolist() for ids in (scope.heads, scope.tails)]
    question = (scope.relations, scope.least, scope.top, ends, missing, fingerprint([rejected]))
    inputs = (
        job.graph.fingerprint,
        job.db.schema,
        model.manifest,
        file_digest(folder / WEIGHTS),
        question,
    )
    with workspace.stage("edges", inputs, infer) as kept:
        relations, spool = pd.read_parquet(kept / "relations"), Spool(kept / "edges")
        best, passed = as_frame(Spool(kept / "best"), EDGES), int(relations["edges"].sum())
        result = Completion(walker.name, folder, passed, best, relations, spool)
        if isinstance(destination, Path):
            return replace(result, written=write_edges(destination, spool, EDGES), out=destination)
        return _write(job.db, result, inference, scope, trees) if destination else result


def _write(
    db: Database, result: Completion, inference: Inference, scope: Scope, trees: dict[str, int]
) -> Completion:
    manifest = inference.model.manifest
    settings = {
        "model": result.model.name,
        "digest": result.spool.digest,  # by which a repeated command knows its unfinished run
        "method": manifest.method,
        "seed": manifest.seed,
        "min_confidence": scope.least,
        "missing": inference.missing,
        "top": scope.top,
        "excluded": sorted(inference.walker.view.excluded),
    }
    bands = {
        name: inference.assessor.calibration.bands(tree, inference.missing)
        for name, tree in trees.items()
    }
    heads, tails = (None if ids is None else set(ids) for ids in (scope.heads, scope.tails))
    run = Run(scope.relations, heads, tails, settings | manifest.settings, bands)
    batches = track(result.spool, "Writing edges", result.passed, len)
    columns = (batch.select(COLUMNS).to_pydict() for batch in batches)
    record = run.write(db, columns, partial(_lapsed, inference, scope))
    counts = {key: record[key] for key in ("run", "written", "retired")}
    return replace(result, **counts, cypher=listing(record["run"], db.schema))


def predictable(model: Model, relations: Sequence[str]) -> list[str]:
    """Those of the relations that the model can predict; an error if there is none."""
    if not model.calibration:
        raise PathkbError("That model was trained on path files, so it can only be evaluated.")
    if untrained := [name for name in relations if name not in model.manifest.relations]:
        raise PathkbError(f"The model was not trained for {_listed(untrained)}. Leave out --model.")
    if learned := [relation for relation in relations if model.can_predict(relation)]:
        return learned
    raise PathkbError(
        f"There is too little to learn {_listed(relations)} from: no paths explain the facts. "
        "Load more facts that share entities."
    )


def _lapsed(inference: Inference, scope: Scope, rows: Rows) -> Rows:
    """Of earlier proposals that a run did not make again, those that no longer hold.

    A run that asks from the other end, or for the best few, misses some that do: so ask for each.
    """
    if scope.heads is None and scope.tails is None and scope.top is None:
        return rows
    earlier = pd.DataFrame(rows)
    learned = earlier[earlier["relation"].map(inference.model.can_predict)]
    if learned.empty:
        return rows
    least = scope.least if scope.top is None else scope.least or defaults.MIN_CONFIDENCE
    judged = inference.judge(learned, explained=False)
    holding = judged.index[(judged["confidence"] >= least) & ~judged["known"]]
    return earlier.drop(holding).to_dict("records")


def _say_assumption(assumed: Sequence[float]) -> None:
    span = " to ".join(dict.fromkeys(f"{end:.2f}" for end in (min(assumed), max(assumed))))
    log.info("Confidences assume %s missing facts for each known one; --missing sets this.", span)


def _listed(relations: Sequence[str]) -> str:
    more = f" and {len(relations) - 3} more" if len(relations) > 3 else ""
    return ", ".join(relations[:3]) + more
