"""Finding the nodes of a user's own graph that a file's keys stand for."""

import pyarrow as pa

from pathkb_cypher.database import Database
from pathkb_cypher.schema import Label
from pathkb_loaders.records import NAMES, Kind, without
from pathkb_loaders.source import Source


class Resolver:
    """Turns `Label:key`, or a bare key, into an entity's id."""

    def __init__(self, db: Database, create: bool) -> None:
        """Without `create`, a key that no node has is left as it is."""
        self._db, self._schema, self._create = db, db.schema, create
        self._new: dict[str, list[str]] = {}  # the ids that this load creates, by key

    def resolve(self, records: pa.Table, kind: Kind, source: Source) -> pa.Table:
        ends = ("id",) if kind is NAMES else ("head", "tail")
        keys = {key for end in ends for key in records[end].to_pylist()}
        found = {row[0]: row[1] for row in self._db.stream("resolve", keys=list(keys))}
        relations = (
            records["relation"].to_pylist() if "relation" in kind.columns else [""] * len(records)
        )
        causes: dict[int, str] = {}
        for side, end in enumerate(ends):
            ids = records[end].to_pylist()
            for row, (key, relation) in enumerate(zip(ids, relations, strict=True)):
                labels = self._schema.ends(relation)[side]
                try:
                    ids[row] = self._id(key, found[key], labels, self._create and kind is not NAMES)
                except LookupError as fault:
                    causes.setdefault(row, str(fault))
            records = records.set_column(
                records.column_names.index(end), end, pa.array(ids, "string")
            )
        return without(records, causes, source)

    def _id(self, text: str, existing: list[str], labels: tuple[Label, ...], create: bool) -> str:
        schema = self._schema
        named = schema.label_of(text)
        known = {*existing, *self._new.get(text, ())}
        # A stated label decides; else the relation's labels choose among nodes with this key.
        fitting = sorted(id for id in known if named or schema.label_of(id) in labels)
        if len(fitting) > 1:
            raise LookupError(f"'{text}' may be {' or '.join(fitting)}. Write it in full.")
        if fitting or not create:
            return fitting[0] if fitting else text
        if not named and len(labels) > 1:
            raise LookupError(
                f"no node has the key '{text}'. To add one, write it as Label:{text}."
            )
        label = named or labels[0]
        key = text.removeprefix(schema.prefix(label)) if named else text
        if not label.fits(key):
            raise LookupError(f"'{key}' is no {label.key} of a {label.label}.")
        self._new.setdefault(key, []).append(schema.prefix(label) + key)
        return schema.prefix(label) + key
