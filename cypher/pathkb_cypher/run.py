"""A completion run: the one writer of inferred edges, and its record in the graph."""

import json
import re
import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from pathkb_cypher.database import Database
from pathkb_cypher.progress import track
from pathkb_cypher.schema import RUN_PREFIX, Schema
from pathkb_cypher.templates import quote

BATCH = 5_000


def _new_id() -> str:
    return RUN_PREFIX + time.strftime("%Y%m%d-%H%M%S-", time.gmtime()) + secrets.token_hex(2)


@dataclass(frozen=True)
class Run:
    relations: Sequence[str]
    settings: Mapping[str, object]
    id: str = field(default_factory=_new_id)

    def listing(self, schema: Schema) -> str:
        """The Cypher that shows this run's edges."""

        def plain(name: str) -> str:
            return name if re.fullmatch(r"[A-Za-z]\w*", name) else quote(name)

        shown = dict.fromkeys([*(x.name for x in schema.labels), *(x.key for x in schema.labels)])
        head, tail = (", ".join(f"{end}.{plain(key)}" for key in shown) for end in "ab")
        return (
            f"MATCH (a)-[r:{plain(schema.inferred)} {{run: '{self.id}'}}]->(b) "
            f"RETURN coalesce({head}) AS head, r.relation, coalesce({tail}) AS tail, "
            "r.confidence, r.evidence ORDER BY r.confidence DESC"
        )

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
