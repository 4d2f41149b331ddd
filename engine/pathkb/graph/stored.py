"""Reading the graph that is in Neo4j: its edges, and entities by id or name."""

import difflib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pathkb.arrays import chunks
from pathkb.typing import Edges
from pathkb_cypher.database import Database
from pathkb_cypher.errors import PathkbError
from pathkb_cypher.progress import track
from pathkb_cypher.schema import Label

CHUNK = 500_000


def scan_edges(db: Database) -> Iterator[Edges]:
    return track(_edge_chunks(db), "Reading edges", db.read("size")["edges"], len)


def _edge_chunks(db: Database) -> Iterator[Edges]:
    columns: dict[str, list[Any]] = {"head": [], "relation": [], "tail": [], "text": []}
    for head, relations, tails, text in db.stream("edges"):
        columns["head"] += [head] * len(tails)
        columns["relation"] += relations
        columns["tail"] += tails
        columns["text"] += text
        if len(columns["head"]) >= CHUNK:
            yield pd.DataFrame(columns)
            columns = {name: [] for name in columns}
    if columns["head"]:
        yield pd.DataFrame(columns)


def read_names(db: Database, ids: Iterable[str]) -> dict[str, str]:
    names: dict[str, str] = {}
    for chunk in chunks(np.array(list(set(ids)), object), 50_000):
        names.update(zip(*db.read("names", ids=chunk.tolist()), strict=True))
    return names


def find_entity(db: Database, text: str, labels: Sequence[Label]) -> str:
    """The id of the entity that has this id or key or, failing that, this name.

    Among several, one with one of these labels is meant.
    """
    ids: list[str] = sorted(set(db.read("resolve", keys=[text])["ids"]))
    if not ids:
        named = list(db.stream("named", name=text))
        ids = [row["id"] for row in named if row["exact"]] or [row["id"] for row in named]
    ids = [id for id in ids if db.schema.label_of(id) in labels] or ids
    if len(ids) == 1:
        return ids[0]
    if ids:
        listed = ", ".join(ids[:10]) + (", …" if len(ids) > 10 else "")
        raise PathkbError(f"{len(ids)} entities go by '{text}'. Give one by its id: {listed}")
    fragments = [text.lower()[start : start + 3] for start in range(min(len(text), 50))]
    similar = db.read("similar_names", fragments=fragments)["names"]
    raise PathkbError(f"No entity has the id or name '{text}'.{did_you_mean(text, similar)}")


def did_you_mean(text: str, options: Iterable[str]) -> str:
    by_case = {option.lower(): option for option in options}
    containing = sorted((option for option in by_case if text.lower() in option), key=len)
    near = dict.fromkeys([*containing[:2], *difflib.get_close_matches(text.lower(), by_case)])
    return f" Nearest: {', '.join(by_case[option] for option in list(near)[:3])}." if near else ""
