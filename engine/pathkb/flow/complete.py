"""A completion run: the stages composed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from pathkb.flow.job import Job
from pathkb.graph.stored import read_names
from pathkb.infer.inference import Inference
from pathkb.models.model import Model
from pathkb_cypher.errors import PathkbError
from pathkb_cypher.progress import log
from pathkb_cypher.run import Run


@dataclass(frozen=True, eq=False)
class Completion:
    run: str | None  # None for a dry run
    written: int
    walker: str
    model: Path
    edges: pd.DataFrame  # those that passed the threshold, the most confident first
    best: pd.DataFrame  # the best few candidates, whether they passed or not
    cypher: str | None = None  # the query that lists what was written


def complete(
    job: Job, folder: Path, least: float, missing: float | None, dry_run: bool
) -> Completion:
    model = job.load(folder)
    relations = predictable(model, job.relations)
    if missing is None:
        _say_assumption(model, relations)
    walker = job.walker(model.manifest.vocabulary)
    inference = Inference(model, walker, partial(read_names, job.db), missing)
    found = inference.complete(relations, job.graph.entities, least)
    edges, best = found[found["confidence"] >= least], found.head()
    if dry_run:
        return Completion(None, 0, walker.name, folder, edges, best)
    settings = {
        "model": folder.name,
        "method": model.manifest.method,
        "min_confidence": least,
        "missing": missing,
    }
    run = Run(job.relations, settings | model.manifest.settings)
    run.write(job.db, edges)
    return Completion(
        run.id, len(edges), walker.name, folder, edges, best, run.listing(job.db.schema)
    )


def predictable(model: Model, relations: Sequence[str]) -> list[str]:
    """Those of the relations that the model can predict; an error if there is none."""
    if not model.calibration:
        raise PathkbError("That model was trained on path files, so it can only be evaluated.")
    if untrained := [name for name in relations if name not in model.manifest.relations]:
        raise PathkbError(f"The model was not trained for {_listed(untrained)}. Leave out --model.")
    learned = [relation for relation in relations if model.can_predict(relation)]
    if unlearned := [relation for relation in relations if relation not in learned]:
        cause = (
            f"There is too little to learn {_listed(unlearned)} from: no paths explain the facts."
        )
        if not learned:
            raise PathkbError(f"{cause} Load more facts that share entities.")
        log.warning(cause)
    return learned


def _say_assumption(model: Model, relations: Sequence[str]) -> None:
    assert model.calibration
    trees = (model.scorer.trie.tree(model.manifest.vocabulary.step(name)) for name in relations)
    assumed = [model.calibration.missing(int(tree)) for tree in trees]
    span = " to ".join(dict.fromkeys(f"{end:.2f}" for end in (min(assumed), max(assumed))))
    log.info("Confidences assume %s missing facts for each known one; --missing sets this.", span)


def _listed(relations: Sequence[str]) -> str:
    more = f" and {len(relations) - 3} more" if len(relations) > 3 else ""
    return ", ".join(relations[:3]) + more
