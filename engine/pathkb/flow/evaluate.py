"""Link prediction on held-out facts."""

import time

from pathkb.flow.job import Job
from pathkb.flow.train import Trainer
from pathkb.graph.edges import fingerprint
from pathkb.infer.ranks import metrics, rank
from pathkb.models.model import Model
from pathkb.typing import Facts, WalkerName
from pathkb_cypher.database import Database


def evaluate(
    db: Database, trainer: Trainer, test: Facts, valid: Facts, walker: WalkerName
) -> dict[str, float]:
    started = time.monotonic()
    job = Job(db, [], walker, valid, test)
    model = Model.load(trainer.up_to_date(job, valid=fingerprint([job.valid])))
    walks = job.walker(model.manifest.vocabulary)
    ranks = rank(model.scorer, model.manifest, walks, job.graph.entities, test, valid)
    return metrics(ranks) | {"seconds": round(time.monotonic() - started, 1)}
