"""pathkb.toml, which maps a user's own graph."""

import json
import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pathkb_cypher.errors import PathkbError, check_format
from pathkb_cypher.progress import log
from pathkb_cypher.schema import Label, Relation, Schema

FORMAT = 1
FILE = "pathkb.toml"

_TEXT = """\
# Which part of the database pathkb works on. Edit it freely.
format = {format}

# The relationship types that pathkb writes: textual triples, and its proposals.
mention = {mention}
inferred = {inferred}

# Nodes that are entities. `key` tells them apart, and `name` is shown.
# A node with several of these labels counts under the first.
[entities]
{entities}

# Relationships that are facts, and the labels that a proposal's ends may have.
# Remove a line, and pathkb neither walks nor completes that type.
[relations]
{relations}
"""


def read_config(path: Path) -> Schema:
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        _check(
            content,
            "the file",
            format=int,
            mention=str,
            inferred=str,
            entities=dict,
            relations=dict,
        )
        check_format(str(path), content.get("format", FORMAT), FORMAT)
        return _schema(content)
    except ValueError as error:  # also TOML's and Unicode's errors
        raise PathkbError(f"{path}: {error}.") from error


def config_text(schema: Schema, notes: Sequence[str]) -> str:
    """`notes` become comments below the entities."""
    entities = [
        f"{_key(label.label)} = {{ key = {_value(label.key)}, name = {_value(label.name)}"
        + (", integer = true }" if label.integer else " }")
        for label in schema.labels
    ]
    relations = [
        f"{_key(one.type)} = {{ head = {_value(one.head)}, tail = {_value(one.tail)} }}"
        for one in schema.relations
    ]
    return _TEXT.format(
        format=FORMAT,
        mention=_value(schema.mention),
        inferred=_value(schema.inferred),
        entities="\n".join([*entities, *(f"# {_value(note)[1:-1]}" for note in notes)]),
        relations="\n".join(relations),
    )


def _schema(content: dict[str, Any]) -> Schema:
    entities, relations = content.get("entities", {}), content.get("relations", {})
    if not entities:
        raise ValueError("[entities] lists no label")
    for label, settings in entities.items():
        _check(settings, label, key=str, name=str, integer=bool)
        if "key" not in settings:
            raise ValueError(f"{label} has no `key`")
    own = {role: content.get(role, getattr(Schema, role)) for role in ("mention", "inferred")}
    if len({*own.values(), *relations}) < 2 + len(relations):
        raise ValueError("`mention` and `inferred` must each name a type of their own")
    kept = []
    for type, ends in relations.items():
        _check(ends, type, head=list, tail=list)
        # A label that is removed from [entities] takes the relations that need it along.
        listed = {
            end: tuple(n for n in map(str, names) if n in entities) for end, names in ends.items()
        }
        if all(listed[end] or not ends[end] for end in ends):
            kept.append(Relation(type, **listed))
        else:
            log.warning("Ignoring %s: [entities] in %s lacks the labels of one end.", type, FILE)
    labels = tuple(Label(label, **settings) for label, settings in entities.items())
    return Schema(labels, tuple(kept), mapped=True, **own)


def _check(table: object, where: str, **types: type) -> None:
    if not isinstance(table, dict):
        raise ValueError(f"{where} must be a table of {', '.join(types)}")
    for key, value in table.items():
        if key not in types:
            raise ValueError(
                f"{where} has the unknown setting `{key}`; it takes {', '.join(types)}"
            )
        if not isinstance(value, types[key]) or value == "":
            raise ValueError(f"`{key}` of {where} must be a {types[key].__name__}")


def _key(name: str) -> str:
    return name if re.fullmatch("[A-Za-z0-9_-]+", name) else _value(name)


def _value(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
