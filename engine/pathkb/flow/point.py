"""Questions about one entity, with the model and the walker kept from one to the next."""

from functools import partial
from pathlib import Path

import pandas as pd

from pathkb.flow.complete import predictable
from pathkb.flow.job import LARGE_JOB, Job
from pathkb.graph.stored import read_names
from pathkb.graph.view import View, Vocabulary
from pathkb.infer.inference import Inference
from pathkb.models.model import Model
from pathkb.typing import WalkerName
from pathkb.walk.cypher import CypherWalker
from pathkb.walk.walker import Walker
from pathkb_cypher.database import Database
from pathkb_cypher.progress import log


class PointQueries:
    def __init__(self) -> None:
        self._model: tuple[object, Model] | None = None  # each with what it is good for
        self._walker: tuple[object, Walker] | None = None

    def predict(
        self,
        db: Database,
        folder: Path,
        walker: WalkerName,
        question: tuple[str, str, bool],
        top: int,
        missing: float | None,
    ) -> pd.DataFrame:
        """`question` is an entity's id, a relation, and whether the entity is the tail."""
        source, relation, inverse = question
        model, size = self._load(folder), db.read("size").data()
        predictable(model, [relation])
        if model.manifest.size != size:
            log.warning(
                "The graph has changed since this model was trained. `pathkb train` renews it."
            )
        if walker == "auto":
            walker = "snapshot" if _is_read_anyway(**size) else "cypher"
        vocabulary = model.manifest.vocabulary
        walks = self._walks(db, walker, vocabulary)
        inference = Inference(model, walks, partial(read_names, db), missing)
        return inference.predict(source, vocabulary.step(relation, inverse), top)

    def _load(self, folder: Path) -> Model:
        key = [(file, file.stat().st_mtime_ns) for file in folder.resolve().glob("*")]
        if not self._model or self._model[0] != key:
            self._model = (key, model := Model.load(folder))
            log.info("Using the %s model %s.", model.manifest.method, folder.name)
        return self._model[1]

    def _walks(self, db: Database, name: WalkerName, vocabulary: Vocabulary) -> Walker:
        """Any write to the database, by anyone, ends a walker's use."""
        key = (db, db.schema, db.last_transaction(), name, vocabulary)
        if not self._walker or self._walker[0] != key:
            view = View(vocabulary, schema=db.schema)
            walker = (
                CypherWalker(db, view) if name == "cypher" else Job(db, [], name).walker(vocabulary)
            )
            self._walker = (key, walker)
        return self._walker[1]


def _is_read_anyway(entities: int, edges: int) -> bool:
    """Whether the graph is so dense that one question, a large job here, touches most of it."""
    return LARGE_JOB < edges <= 10 * (2 * edges / entities) ** 3
