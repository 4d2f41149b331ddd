"""Which labels, keys and relationship types make up the graph, and the queries that follow."""

import functools
from dataclasses import dataclass

import jinja2

VERSION = 1
RUN_PREFIX = "pathkb-"  # marks the inferred edges that are ours


Types = tuple[tuple[str, ...], tuple[str, ...]]  # of relationships to read: outgoing, incoming


@dataclass(frozen=True)
class Schema:
    label: str = "Entity"
    key: str = "id"
    name: str = "name"
    mention: str = "MENTION"
    inferred: str = "INFERRED"


def quote(name: str) -> str:
    r"""A name as a Cypher identifier. Cypher decodes \uXXXX first, even between backticks."""
    return "`" + name.replace("\\", "\\u005C").replace("`", "``") + "`"


_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("pathkb_cypher", "queries"), undefined=jinja2.StrictUndefined
)
_templates.filters["quote"] = quote


@functools.lru_cache(1000)
def query_text(name: str, schema: Schema, types: Types | None = None) -> str:
    """The query in queries/NAME.cypher. Only quoted names enter its text; data go as parameters."""
    context = {"schema": schema, "run_prefix": RUN_PREFIX, "types": types}
    macros = _templates.get_template("_macros.cypher").make_module(context)
    return "CYPHER 5\n" + _templates.get_template(f"{name}.cypher").render(context, graph=macros)
