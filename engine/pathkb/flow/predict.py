"""Answers to one question."""

from functools import partial
from pathlib import Path

import pandas as pd

from pathkb.flow.complete import predictable
from pathkb.flow.job import Job
from pathkb.graph.stored import read_names
from pathkb.graph.view import View
from pathkb.infer.inference import Inference
from pathkb.models.model import Model
from pathkb.typing import WalkerName
from pathkb.walk.cypher import CypherWalker
from pathkb_cypher.database import Database
from pathkb_cypher.progress import log


def predict(
    db: Database,
    folder: Path,
    walker: WalkerName,
    question: tuple[str, str, bool],
    top: int,
    missing: float | None,
) -> pd.DataFrame:
    """`question` is an entity's id, a relation, and whether the entity is the tail."""
    source, relation, inverse = question
    model = Model.load(folder)
    predictable(model, [relation])
    if model.manifest.size != db.read("size").data():
        log.warning("The graph has changed since this model was trained. `pathkb train` renews it.")
    vocabulary = model.manifest.vocabulary
    walks = (
        CypherWalker(db, View(vocabulary, schema=db.schema))
        if walker in ("auto", "cypher")
        else Job(db, [], walker).walker(vocabulary)
    )
    inference = Inference(model, walks, partial(read_names, db), missing)
    return inference.predict(source, vocabulary.step(relation, inverse), top)
