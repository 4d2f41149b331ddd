"""A mapping for a graph that is already in Neo4j, from a look at its nodes and relationships."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

import neo4j

from pathkb_cypher.database import Database
from pathkb_cypher.errors import PathkbError
from pathkb_cypher.ownership import key_indexes
from pathkb_cypher.schema import Label, Relation, Schema

NAMES = ("name", "title", "label", "displayname", "fullname")
MOSTLY = 0.9  # of a label's nodes must have a property for it to be their key


def propose_schema(db: Database) -> tuple[Schema, list[str]]:
    """The schema, and a note for each label that it leaves out."""
    combinations = [(set(labels), nodes) for labels, nodes in db.stream("label_sets")]
    sizes: Counter[str] = Counter()
    for names, nodes in combinations:
        sizes.update({name: nodes for name in names if not name.startswith("Pathkb")})
    properties = defaultdict(list)
    for row in db.stream("label_properties"):
        properties[row["label"]].append(row)

    labels: dict[str, Label] = {}
    notes = []
    for name in sorted(sizes, key=lambda name: (-sizes[name], name)):
        if all(names & set(labels) for names, _ in combinations if name in names):
            notes.append(f"{name} is left out: its nodes all have a label listed above.")
        elif label := _keyed(db, name, sizes[name], properties[name]):
            labels[name] = label
        else:
            notes.append(f"{name} is left out: no text or integer property tells its nodes apart.")
    if not labels:
        raise PathkbError(" ".join([f"There is nothing to map in {db}.", *notes[:3]]))

    ends: dict[str, tuple[set[str], set[str]]] = defaultdict(lambda: (set(), set()))
    taken = set()
    for type, heads, tails in db.stream("relationship_ends"):
        taken.add(type)
        head, tail = (
            next((name for name in labels if name in end), None) for end in (heads, tails)
        )
        if head and tail:
            ends[type][0].add(head)
            ends[type][1].add(tail)
    relations = (
        Relation(type, *(tuple(sorted(end)) for end in ends[type])) for type in sorted(ends)
    )
    own = (
        f"PATHKB_{type}" if type in taken else type for type in (Schema.mention, Schema.inferred)
    )
    return Schema(tuple(labels.values()), tuple(relations), True, *own), notes


def _keyed(db: Database, label: str, nodes: int, properties: list[neo4j.Record]) -> Label | None:
    indexes = key_indexes(db)

    def unlikeliness(row: neo4j.Record) -> tuple[object, ...]:
        key = row["key"]
        like_an_id = bool(re.search(r"(?i:(^|_)(uu)?id$|^(key|code|uri|iri)$)|[a-z]I[dD]$", key))
        own_id = re.sub("_", "", key).lower() in ("id", f"{label.lower()}id")
        constrained = indexes.get((label, key), False)
        count = max(row["texts"], row["integers"])
        return not constrained, -count, not own_id, not like_an_id, key.lower() not in NAMES, key

    name = _name(row["key"] for row in properties if row["texts"])
    for row in sorted(properties, key=unlikeliness):
        if max(row["texts"], row["integers"]) >= MOSTLY * nodes:
            candidate = Label(label, row["key"], name, row["integers"] > row["texts"])
            if not db.only(candidate).read("keys")["repeated"]:
                return candidate
    return None


def _name(keys: Iterable[str]) -> str:
    by_case = {key.lower().replace("_", ""): key for key in sorted(keys)}
    likely = [by_case[name] for name in NAMES if name in by_case]
    return next(iter(likely + [by_case[key] for key in by_case if key.endswith("name")]), "name")
