"""Reading the graph that is in Neo4j: its relations, and entities by id or name."""

import difflib
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any

import numpy as np

from pathkb.arrays import chunks
from pathkb_cypher.database import Database
from pathkb_cypher.errors import PathkbError
from pathkb_cypher.ownership import NAME_INDEX, key_indexes
from pathkb_cypher.schema import Label

KEYS = 50_000
SCANNED = 100_000  # entities; in a larger graph, names are looked up by their index


def read_names(db: Database, ids: Iterable[str]) -> dict[str, str]:
    names: dict[str, str] = {}
    for chunk in chunks(np.array(list(set(ids)), object), KEYS):
        names.update(zip(*db.read("names", ids=chunk.tolist()), strict=True))
    return names


def read_relations(db: Database) -> set[str]:
    schema = db.schema
    if schema.mapped:
        return {relation.type for relation in schema.relations}
    return set(db.read("relation_types")["types"]) - {schema.mention, schema.inferred}


def check_relations(wanted: Iterable[str], known: Collection[str]) -> None:
    for relation in wanted:
        if relation not in known:
            near = did_you_mean(relation, sorted(known))
            raise PathkbError(f"There is no relation '{relation}'.{near}")


class Lookup:
    """The entities that have these texts as their id or key or, failing that, as their name."""

    def __init__(self, db: Database, texts: Iterable[str]) -> None:
        self._db = db
        self._ids: dict[str, list[str]] = {}
        for chunk in chunks(np.array(list(set(texts)), object), KEYS):
            self._ids |= {
                key: sorted(set(ids)) for key, ids in db.stream("resolve", keys=chunk.tolist())
            }
        unknown = [text for text, ids in self._ids.items() if not ids]
        named = defaultdict(list)
        for id, name in self._named({text.lower() for text in unknown}) if unknown else ():
            named[name.lower()].append((id, name))
        for text in unknown:
            alike = named[text.lower()]
            self._ids[text] = [id for id, name in alike if name == text] or [id for id, _ in alike]

    def has(self, text: str) -> bool:
        return bool(self._ids[text])

    def id(self, text: str, labels: Collection[Label]) -> str:
        """Among several, one with one of these labels is meant."""
        ids = self._ids[text]
        ids = [id for id in ids if self._db.schema.label_of(id) in labels] or ids
        if len(ids) == 1:
            return ids[0]
        if ids:
            listed = ", ".join(ids[:10]) + (", …" if len(ids) > 10 else "")
            raise PathkbError(f"{len(ids)} entities go by '{text}'. Give one by its id: {listed}")
        near = did_you_mean(text, self._similar(text[:50]))
        raise PathkbError(f"No entity has the id or name '{text}'.{near}")

    @cached_property
    def _by_index(self) -> bool:
        """A scan suggests better, and needs no index, but only a small graph allows it."""
        large = self._db.read("size")["entities"] > SCANNED
        return large and not self._db.schema.mapped and NAME_INDEX in key_indexes(self._db)

    def _named(self, lower: set[str]) -> Iterable[Any]:
        if not self._by_index:
            return self._db.stream("named", names=dict.fromkeys(lower, True))
        cases = [[list({letter, letter.upper()}) for letter in text] for text in lower]
        return self._db.stream("named_by_index", names=cases)

    def _similar(self, text: str) -> Iterable[str]:
        if self._by_index:
            starts = [x[:end] for x in {text, text.title()} for end in range(1, len(text) + 1)]
            return list(self._db.read("names_starting", starts=starts)["names"])
        fragments = [text.lower()[start : start + 3] for start in range(len(text))]
        return list(self._db.read("similar_names", fragments=fragments)["names"])


def did_you_mean(text: str, options: Iterable[str]) -> str:
    by_case = {option.lower(): option for option in options}
    containing = sorted((option for option in by_case if text.lower() in option), key=len)
    near = dict.fromkeys([*containing[:2], *difflib.get_close_matches(text.lower(), by_case)])
    return f" Nearest: {', '.join(by_case[option] for option in list(near)[:3])}." if near else ""
