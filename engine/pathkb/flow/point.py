"""Questions about given entities and triples, with the model and the walker kept between them."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from pathkb.flow.complete import predictable
from pathkb.flow.job import LARGE_JOB, Job, fits_in_memory
from pathkb.flow.review import read_rejected
from pathkb.graph.edges import FACT
from pathkb.graph.routes import hops
from pathkb.graph.stored import read_names
from pathkb.graph.view import View, Vocabulary
from pathkb.infer.assess import Scope
from pathkb.infer.inference import Inference
from pathkb.models.model import Model
from pathkb.output.spool import EDGES, as_frame
from pathkb.typing import Facts, WalkerName
from pathkb.walk.cypher import CypherWalker
from pathkb.walk.walker import Walker
from pathkb.workspace import Workspace
from pathkb_cypher.database import Database
from pathkb_cypher.progress import log
from pathkb_cypher.templates import render
from pathkb_cypher.verdicts import standing


class PointQueries:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._model: tuple[object, Model] | None = None  # each with what it is good for
        self._graph: tuple[object, Walker, Facts] | None = None

    def inference(
        self,
        db: Database,
        folder: Path,
        relations: Sequence[str],
        questions: int,
        walker: WalkerName,
        missing: float | None,
    ) -> Inference:
        model, size = self._load(folder), db.read("size").data()
        predictable(model, relations)
        if model.manifest.size != size:
            log.warning(
                "The graph has changed since this model was trained. `pathkb train` renews it."
            )
        if walker == "auto":
            walker = "snapshot" if _is_read_anyway(questions, **size) else "cypher"
        walks, rejected = self._view(db, walker, model.manifest.vocabulary)
        return Inference(model, walks, partial(read_names, db), missing, rejected)

    def _load(self, folder: Path) -> Model:
        key = [(file, file.stat().st_mtime_ns) for file in folder.resolve().glob("*")]
        if not self._model or self._model[0] != key:
            self._model = (key, model := Model.load(folder))
            log.info("Using the %s model %s.", model.manifest.method, folder.name)
        return self._model[1]

    def _view(self, db: Database, name: WalkerName, vocabulary: Vocabulary) -> tuple[Walker, Facts]:
        """A walker, and the rejected triples. Any write to the database, by anyone, renews them."""
        key = (db, db.schema, db.last_transaction(), name, vocabulary)
        if not self._graph or self._graph[0] != key:
            view = View(vocabulary, schema=db.schema)
            walker = (
                CypherWalker(db, view, self._workspace.hubs_file(db.schema))
                if name == "cypher"
                else Job(self._workspace, db, [], name).walker(vocabulary)
            )
            self._graph = (key, walker, read_rejected(db))
        return self._graph[1:]


def predict(inference: Inference, scope: Scope) -> pd.DataFrame:
    """For a scope of one entity, with `top`."""
    return next(inference.complete(scope), as_frame([], EDGES)).reset_index(drop=True)


def score(inference: Inference, triples: pd.DataFrame) -> pd.DataFrame:
    """`triples` have a `place`, and a `note` if the graph lacks one of their terms."""
    learned = [name for name in triples["relation"].unique() if inference.model.can_predict(name)]
    unlearned = triples["note"].isna() & ~triples["relation"].isin(learned)
    note = triples["note"].mask(unlearned, "no path explains this relation's facts")
    if note.notna().any():
        first = (triples["place"] + note).dropna().iloc[0]
        log.warning("%d of %d triples get no score. The first: %s.", note.count(), len(note), first)
    judged = inference.judge(triples[note.isna()], explained=False).drop(columns=FACT)
    judged = triples[FACT].join(judged)
    return judged.assign(known=judged["known"].eq(True), note=note)


def explain(inference: Inference, db: Database, triple: Facts) -> dict[str, Any]:
    found = {
        str(k): v for k, v in inference.judge(triple, explained=True).to_dict("records")[0].items()
    }
    (state,) = standing(db, triple[FACT].to_dict("records"))
    crossed = hops(found["via"], found["steps"])
    cypher = render("draw_hops", db.schema, crossed).strip() or None
    return found | {key: state[key] for key in ("run", "verdict", "why")} | {"cypher": cypher}


def _is_read_anyway(questions: int, entities: int, edges: int) -> bool:
    """Whether the questions, which are then a large job, touch most of the graph."""
    touched = questions * 10 * (2 * edges / entities) ** 3
    return fits_in_memory(edges) and touched >= edges and questions * edges > LARGE_JOB
