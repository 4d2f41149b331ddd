"""What a model has learned about one relation."""

from functools import partial
from pathlib import Path

import pandas as pd

from pathkb.flow.complete import predictable
from pathkb.flow.job import Job
from pathkb.graph.stored import read_names
from pathkb.infer.rules import best_rules
from pathkb_cypher.progress import log


def rules(job: Job, folder: Path, relation: str, top: int) -> pd.DataFrame:
    model = job.load(folder)
    predictable(model, [relation])
    log.info("The rules of the %s model %s.", model.manifest.method, folder.name)
    walks = job.walker(model.manifest.vocabulary)
    return best_rules(model, job.graph, walks, relation, top, partial(read_names, job.db))
