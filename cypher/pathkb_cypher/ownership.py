"""Whether a database's graph is fit for pathkb, and setting it up with the user's consent."""

import sys

from pathkb_cypher import schema
from pathkb_cypher.config import FILE
from pathkb_cypher.database import Database
from pathkb_cypher.errors import PathkbError, check_format
from pathkb_cypher.progress import log

NAME_INDEX = ("Entity", "name")  # a graph works without it, so it is no part of the format
INDEXES = (  # None stands for the proposals
    *((None, (key,)) for key in ("confidence", "run")),
    ("PathkbRetired", ("by",)),
    ("PathkbVerdict", ("head", "tail")),
)


def is_set_up(db: Database) -> bool:
    version, owns_entities = db.read("schema_version")
    if version is not None:
        check_format(f"The graph in {db}", version, schema.VERSION)
    return version is not None and (db.schema.mapped or bool(owns_entities))


def check_graph(db: Database) -> None:
    """Refuse a graph that is not ours and not mapped, or whose mapping does not fit it."""
    if not is_set_up(db) and not db.schema.mapped and db.read("size")["entities"]:
        raise PathkbError(
            f"The {db} has nodes labelled Entity that pathkb did not write. "
            "To work on them, run `pathkb init`; else give pathkb a database of its own."
        )
    unique = key_indexes(db) if db.schema.mapped else None
    for label in db.schema.labels:
        if unique is None or unique.get((label.label, label.key)):
            continue
        nodes, keyed, repeated = db.only(label).read("keys")
        if repeated or (nodes and not keyed):
            kind = "an integer" if label.integer else "a text"
            fault = f"have the {label.key} '{repeated}'" if repeated else f"lack {kind} {label.key}"
            raise PathkbError(
                f"{'Several' if repeated else 'All'} {label.label} nodes {fault}. "
                f"In {FILE}, give them a key that tells them apart."
            )


def key_indexes(db: Database) -> dict[tuple[str, str], bool]:
    """The indexed (label, property) pairs, and whether a constraint keeps each unique."""
    return {(label, key): unique for label, key, unique in db.stream("key_indexes")}


def set_up(db: Database, agreed: bool) -> None:
    """Add what pathkb needs before its first write, asking first unless that is `agreed`."""
    indexed = key_indexes(db) if db.schema.mapped else None
    bare = [x for x in db.schema.labels if indexed is not None and (x.label, x.key) not in indexed]
    if not is_set_up(db):
        if not agreed:
            _ask(db, bare)
        _add_records(db)
    elif db.read("schema_version")["version"] < schema.VERSION:  # it lacks only the indexes
        log.info("Upgrading the graph to format version %d.", schema.VERSION)
        _add_records(db)
    for label in bare:
        log.info("Indexing %s.%s.", label.label, label.key)
        db.only(label).write("index_key")
        db.write("await_indexes")
    if not db.schema.mapped and NAME_INDEX not in key_indexes(db):
        db.write("index_records", None, (NAME_INDEX[0], NAME_INDEX[1:]))
        db.write("await_indexes")


def _add_records(db: Database) -> None:
    db.write("constrain_schema")
    if not db.schema.mapped:
        db.write("constrain_entities")
    for index in INDEXES:
        db.write("index_records", None, index)
    db.write("await_indexes")
    db.write("mark_schema", version=schema.VERSION, owns_entities=not db.schema.mapped)


def _ask(db: Database, bare: list[schema.Label]) -> None:
    names, labels = db.schema, ", ".join(label.label for label in db.schema.labels)
    additions = [
        f"the facts that you load, and {labels} nodes for their ends",
        f"{names.mention} relationships for text, and {names.inferred} ones for its proposals",
        "PathkbSchema, PathkbRun, PathkbRetired and PathkbVerdict nodes, for its own records",
        f"a constraint and indexes on those nodes, and indexes on {names.inferred}",
        *(
            []
            if names.mapped
            else ["a uniqueness constraint on Entity.id, an index on Entity.name"]
        ),
        *(f"an index on {label.label}.{label.key}" for label in bare),
    ]
    log.warning(
        "This is pathkb's first write to %s. It will add:\n  %s", db, "\n  ".join(additions)
    )
    if not sys.stdin.closed and sys.stdin.isatty():
        print("Go ahead? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() in ("y", "yes"):
            return
    raise PathkbError("Nothing was written. To agree, pass --yes (in Python, yes=True).")
