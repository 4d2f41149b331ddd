"""The user's own Cypher."""

import re
from collections.abc import Mapping
from typing import Any

import neo4j
from neo4j.graph import Node, Path, Relationship
from neo4j.spatial import Point

from pathkb_cypher.database import METADATA, Database
from pathkb_cypher.errors import PathkbError


def run_query(
    db: Database, cypher: str, parameters: Mapping[str, Any], write: bool
) -> tuple[list[str], list[list[Any]]]:
    """The column names, and the rows as plain values."""
    with db.session(neo4j.WRITE_ACCESS if write else neo4j.READ_ACCESS) as session:
        # A read transaction only routes; the plan tells whether a query can change anything.
        if not write and not _only_reads(session, cypher, parameters):
            raise PathkbError("This query can change the database. To allow that, pass --write.")
        result = session.run(neo4j.Query(cypher, METADATA), dict(parameters))
        return list(result.keys()), [[_plain(value) for value in row] for row in result]


def _only_reads(session: neo4j.Session, cypher: str, parameters: Mapping[str, Any]) -> bool:
    explained = "EXPLAIN " + re.sub(r"(?i)^\s*(PROFILE|EXPLAIN)\b", "", cypher)
    kind = session.run(neo4j.Query(explained, METADATA), dict(parameters)).consume().query_type
    # Neo4j gives all administration commands the kind "s", also those that only list.
    return kind == "r" or (kind == "s" and cypher.upper().split()[0] == "SHOW")


def _plain(value: Any) -> Any:
    match value:
        case None | bool() | int() | float() | str():
            return value
        case Node():
            return {"labels": sorted(value.labels), "properties": _plain(dict(value))}
        case Relationship():
            return {"type": value.type, "properties": _plain(dict(value))}
        case Path():
            return _plain({"nodes": list(value.nodes), "relationships": list(value.relationships)})
        case dict():
            return {key: _plain(item) for key, item in value.items()}
        case list() | bytes() | Point():
            return [_plain(item) for item in value]
        case _:  # dates, times and durations, in ISO 8601
            return str(value)
