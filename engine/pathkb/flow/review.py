"""Reading back what runs and curators have written."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import pandas as pd
import pyarrow as pa

from pathkb.graph.edges import concat
from pathkb.graph.stored import Lookup, check_relations, read_relations
from pathkb.output.spool import EDGES
from pathkb.typing import Facts
from pathkb_cypher.database import Database
from pathkb_cypher.errors import PathkbError
from pathkb_cypher.run import BATCH, read_runs

STORED = EDGES.append(pa.field("run", pa.string()))
_VERDICT = ["head", "relation", "tail", "verdict", "at", "why", "confidence", "run"]


@dataclass(frozen=True)
class Selection:
    """Of the proposals in the graph."""

    relations: Sequence[str] = ()
    entity: str | None = None
    least: float = 0
    run: str | None = None
    top: int | None = None

    def batches(self, db: Database) -> Iterator[pa.RecordBatch]:
        """Of `STORED`, the most confident first."""
        runs = read_runs(db)
        check_relations(self.relations, read_relations(db).union(*(r["relations"] for r in runs)))
        if self.run and self.run not in [run["run"] for run in runs]:
            raise PathkbError(f"There is no run '{self.run}'. `pathkb runs` lists them.")
        entity = self.entity and Lookup(db, [self.entity]).id(self.entity, ())
        filters = vars(self) | {"entity": entity, "relations": list(self.relations)}
        rows = db.stream("inferred", tuple(key for key in filters if filters[key]), **filters)
        while batch := list(islice(rows, BATCH)):
            yield pa.record_batch(list(map(list, zip(*batch, strict=True))), schema=STORED)


def read_verdicts(db: Database) -> pd.DataFrame:
    return pd.DataFrame(map(tuple, db.stream("verdicts")), columns=_VERDICT)


def read_rejected(db: Database) -> Facts:
    verdicts = read_verdicts(db)
    return concat([verdicts[verdicts["verdict"] == "rejected"]])
