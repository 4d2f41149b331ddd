"""Whether a database's graph is pathkb's, and making it so with the user's consent."""

import sys

from pathkb_cypher import schema
from pathkb_cypher.database import Database
from pathkb_cypher.errors import PathkbError, check_format
from pathkb_cypher.progress import log


def is_set_up(db: Database) -> bool:
    version = db.read("schema_version")["version"]
    if version is not None:
        check_format(f"The graph in {db}", version, schema.VERSION)
    return version is not None


def refuse_foreign_graph(db: Database) -> None:
    if not is_set_up(db) and db.read("size")["entities"]:
        raise PathkbError(
            f"The {db} has nodes labelled {db.schema.label} that pathkb did not write. "
            "Give pathkb a database of its own."
        )


def set_up(db: Database, agreed: bool) -> None:
    """Add what pathkb needs before its first write, asking first unless that is `agreed`."""
    if is_set_up(db):
        return
    if not agreed:
        _ask(db)
    db.write("constrain_schema")
    db.write("constrain_entities")
    db.write("mark_schema", version=schema.VERSION)


def _ask(db: Database) -> None:
    names = db.schema
    log.warning(
        "This is pathkb's first write to %s. It will add:\n"
        "  %s nodes, and a relationship for each fact that you load\n"
        "  %s relationships for text, and %s relationships for its proposals\n"
        "  one PathkbSchema node, and a PathkbRun node for each completion\n"
        "  uniqueness constraints on %s.%s and PathkbSchema.id",
        *(db, names.label, names.mention, names.inferred, names.label, names.key),
    )
    if sys.stdin.isatty():
        print("Go ahead? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() in ("y", "yes"):
            return
    raise PathkbError("Nothing was written. To agree, pass --yes (in Python, yes=True).")
