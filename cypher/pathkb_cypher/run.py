"""Completion runs: the one writer of inferred edges, their records in the graph, and undo."""

import json
import secrets
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from pathkb_cypher.database import Database
from pathkb_cypher.errors import PathkbError
from pathkb_cypher.progress import log
from pathkb_cypher.schema import RUN_PREFIX, Schema
from pathkb_cypher.templates import plain

Rows = list[dict[Any, Any]]  # of head, relation and tail

BATCH = 5_000
COLUMNS = ["head", "relation", "tail", "confidence", "evidence", "via", "steps"]


def _new_id() -> str:
    return RUN_PREFIX + time.strftime("%Y%m%d-%H%M%S-", time.gmtime()) + secrets.token_hex(2)


@dataclass(frozen=True)
class Run:
    """Its scope is the proposals of `relations` between `heads` and `tails`; None means any."""

    relations: Sequence[str]
    heads: Collection[str] | None
    tails: Collection[str] | None
    settings: Mapping[str, object]
    reliability: Mapping[str, object]

    def write(
        self,
        db: Database,
        batches: Iterable[Mapping[str, list[Any]]],
        lapsed: Callable[[Rows], Rows],
    ) -> dict[str, Any]:
        """Write these `COLUMNS`, and give the run's record. Of the other proposals in its scope,
        it retires those that `lapsed` picks."""
        ends = {"heads": self.heads, "tails": self.tails}
        given = {end: sorted(ids) for end, ids in ends.items() if ids is not None}
        settings = json.dumps({**self.settings, **given})
        record = {
            "relations": list(self.relations),
            "settings": settings,
            "reliability": json.dumps(self.reliability),
        }
        with db.sole_writer():
            id = self._cut_short(db, json.loads(settings)) or _new_id()
            db.write("begin_run", run=id, record=record)
            for number, columns in enumerate(batches, 1):
                db.write("write_inferred", run=id, batch=number, **columns)
            self._retire(db, id, lapsed)
            db.write("mark_run", run=id, state="finished")
            return read_runs(db)[0]

    def _cut_short(self, db: Database, settings: dict[str, Any]) -> str | None:
        """The newest run, if it is this one unfinished: its settings name the edges it writes."""
        for run in read_runs(db)[:1]:
            if (run["state"], run["settings"]) == ("unfinished", settings):
                log.info("Going on with the unfinished run %s.", run["run"])
                return str(run["run"])
        return None

    def _retire(self, db: Database, id: str, lapsed: Callable[[Rows], Rows]) -> None:
        stale = (
            row.data()
            for row in db.stream("stale_inferred", run=id, relations=list(self.relations))
            if (self.heads is None or row["head"] in self.heads)
            and (self.tails is None or row["tail"] in self.tails)
        )
        while rows := list(islice(stale, BATCH)):
            db.write("retire_inferred", run=id, rows=lapsed(rows))


def listing(run: str, schema: Schema) -> str:
    """The Cypher that shows a run's edges."""
    shown = dict.fromkeys([*(x.name for x in schema.labels), *(x.key for x in schema.labels)])
    head, tail = (", ".join(f"{end}.{plain(key)}" for key in shown) for end in "ab")
    return (
        f"MATCH (a)-[r:{plain(schema.inferred)} {{run: '{run}'}}]->(b) "
        f"RETURN coalesce({head}) AS head, r.relation, coalesce({tail}) AS tail, "
        "r.confidence, r.evidence ORDER BY r.confidence DESC"
    )


def read_runs(db: Database) -> list[dict[str, Any]]:
    """The newest first."""
    return [
        row.data() | {key: json.loads(row[key] or "{}") for key in ("settings", "reliability")}
        for row in db.stream("runs")
    ]


def undo(db: Database) -> dict[str, Any]:
    """Take back the newest run that still stands. If cut short, calling it again ends it."""
    with db.sole_writer():
        record = next((run for run in read_runs(db) if run["state"] != "undone"), None)
        if record is None:
            raise PathkbError("There is no run to undo.")
        if record["retired"] is None:
            log.warning("This run, from before pathkb 0.3, kept no copy of what it replaced.")
        run, removed, restored = record["run"], 0, 0
        db.write("mark_run", run=run, state="undoing")
        while count := db.write("remove_inferred", run=run, limit=BATCH).relationships_deleted:
            removed += count
        while (counts := db.write("restore_inferred", run=run, limit=BATCH)).nodes_deleted:
            restored += counts.relationships_created
        db.write("mark_run", run=run, state="undone")
    return {"run": run, "removed": removed, "restored": restored}
