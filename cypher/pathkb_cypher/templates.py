"""The text of the named queries. Only quoted names enter it; data go as parameters."""

import functools

import jinja2

from pathkb_cypher.schema import RUN_PREFIX, Schema

Types = tuple[tuple[str, ...], tuple[str, ...]]  # of relationships to read: outgoing, incoming


def quote(name: str) -> str:
    r"""A name as an identifier. Cypher decodes \uXXXX first, even between backticks."""
    return "`" + name.replace("\\", "\\u005C").replace("`", "``") + "`"


def literal(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("pathkb_cypher", "queries"), undefined=jinja2.StrictUndefined
)
_templates.filters |= {"quote": quote, "literal": literal}


@functools.lru_cache(1000)
def query_text(name: str, schema: Schema, types: Types | None = None) -> str:
    """The query in queries/NAME.cypher."""
    context = {"schema": schema, "run_prefix": RUN_PREFIX, "types": types}
    macros = _templates.get_template("_macros.cypher").make_module(context)
    return "CYPHER 5\n" + _templates.get_template(f"{name}.cypher").render(context, graph=macros)
