"""The text of the named queries. Only quoted names enter it; data go as parameters."""

import functools
import re
from collections.abc import Hashable

import jinja2

from pathkb_cypher.schema import RUN_PREFIX, Schema


def quote(name: str) -> str:
    r"""A name as an identifier. Cypher decodes \uXXXX first, even between backticks."""
    return "`" + name.replace("\\", "\\u005C").replace("`", "``") + "`"


def plain(name: str) -> str:
    """Quoted only where it must be, for Cypher that a person reads."""
    return name if re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) else quote(name)


def literal(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("pathkb_cypher", "queries"), undefined=jinja2.StrictUndefined
)
_templates.filters |= {"quote": quote, "plain": plain, "literal": literal}


@functools.lru_cache(1000)
def query_text(name: str, schema: Schema, variant: Hashable = None) -> str:
    return "CYPHER 5\n" + render(name, schema, variant)


def render(name: str, schema: Schema, variant: Hashable) -> str:
    """The query in queries/NAME.cypher. Each query says what its `variant` is, if it has any."""
    context = {"schema": schema, "run_prefix": RUN_PREFIX, "variant": variant}
    macros = _templates.get_template("_macros.cypher").make_module(context)
    return _templates.get_template(f"{name}.cypher").render(context, graph=macros)
