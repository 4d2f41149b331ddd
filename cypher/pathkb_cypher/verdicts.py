"""A curator's verdicts on triples, which outlast runs."""

from collections.abc import Iterator
from typing import Any, Literal, TypeAlias

from pathkb_cypher.database import Database, check_types
from pathkb_cypher.errors import PathkbError
from pathkb_cypher.run import BATCH, Rows

Verdict: TypeAlias = Literal["accepted", "rejected"]


def standing(db: Database, rows: Rows) -> list[dict[str, Any]]:
    """For each, its `verdict` and `why`, the `run` that proposes it, and if it was `loaded`."""
    return [row.data() for batch in _batches(rows) for row in db.stream("standing", rows=batch)]


def give(db: Database, verdict: Verdict, rows: Rows) -> dict[str, int]:
    """Each row also has `why`, and the `place` that it came from. All are checked first."""
    with db.sole_writer():
        before = standing(db, rows)
        for row, state in zip(rows, before, strict=True):
            if verdict == "rejected" and state["loaded"]:
                raise PathkbError(
                    f"{row['place']}{row['head']} -{row['relation']}-> {row['tail']} is one of "
                    "your own facts. To retract it, use `pathkb load --remove`."
                )
        for batch in _batches(rows):
            db.write("give_verdicts", check_types, verdict=verdict, rows=batch)
    return {
        verdict: len(rows),
        "proposed": sum(bool(state["run"]) for state in before),
        "reversed": sum(state["verdict"] not in (None, verdict) for state in before),
    }


def revoke(db: Database, rows: Rows) -> dict[str, int]:
    """As if these had had no verdict."""
    with db.sole_writer():
        counts = [db.write("revoke_verdicts", rows=batch) for batch in _batches(rows)]
    return {
        "revoked": sum(count.nodes_deleted for count in counts),
        "restored": sum(count.relationships_created for count in counts),
    }


def _batches(rows: Rows) -> Iterator[Rows]:
    return (rows[start : start + BATCH] for start in range(0, len(rows), BATCH))
