"""A completion run: the one writer of inferred edges, and its record in the graph."""

import json
import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from pathkb_cypher.database import Database
from pathkb_cypher.progress import track
from pathkb_cypher.schema import RUN_PREFIX

BATCH = 5_000


def _new_id() -> str:
    return RUN_PREFIX + time.strftime("%Y%m%d-%H%M%S-", time.gmtime()) + secrets.token_hex(2)


@dataclass(frozen=True)
class Run:
    relations: Sequence[str]
    settings: Mapping[str, object]
    id: str = field(default_factory=_new_id)

    def write(self, db: Database, edges: pd.DataFrame) -> None:
        """Make `edges` the proposals for this run's relations. Earlier ones go last of all."""
        scope = {"run": self.id, "relations": list(self.relations)}
        with db.sole_writer():
            db.write("begin_run", settings=json.dumps(self.settings), **scope)
            columns = edges[["head", "relation", "tail", "confidence", "evidence"]]
            starts = range(0, len(edges), BATCH)
            for start in track(starts, "Writing edges", len(starts)):
                rows = columns[start : start + BATCH].to_dict("records")
                db.write("write_inferred", run=self.id, rows=rows)
            while db.write("retire_inferred", limit=BATCH, **scope).relationships_deleted:
                pass
            db.write("finish_run", run=self.id, written=len(edges))
