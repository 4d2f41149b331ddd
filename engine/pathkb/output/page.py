"""The report as one HTML file, which asks nothing of the network."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from pathkb.files import atomic_file
from pathkb.graph.routes import stored_paths

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("pathkb.output", "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
)
_templates.filters |= {"number": "{:,.0f}".format, "percent": "{:.0%}".format}


def write_page(
    out: Path,
    figures: Mapping[str, Any],
    edges: Sequence[Mapping[str, Any]],
    names: Mapping[str, str],
) -> None:
    texts: dict[str, int] = {}  # names and relations recur, so the page holds each once

    def number(text: str) -> int:
        return texts.setdefault(text, len(texts))

    def packed(edge: Mapping[str, Any]) -> list[Any]:
        named = stored_paths((names.get(id, id) for id in edge["via"]), edge["steps"])
        paths = {" ".join(path): [number(part) for part in path] for path in named}
        terms = ("head_name", "relation", "tail_name", "head", "tail", "run")
        evidence = [paths.get(line, line) for line in edge["evidence"] or ()]
        return [edge["confidence"], evidence, *(number(edge[term]) for term in terms)]

    rows = [packed(edge) for edge in edges]
    script, style = (
        (files("pathkb.output") / f"report.{x}").read_text("utf-8") for x in ("js", "css")
    )
    page = _templates.get_template("report.html").render(
        figures,
        data={"rows": rows, "texts": list(texts)},
        script=script,
        style=style,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    with atomic_file(out) as draft:
        draft.write_text(page, encoding="utf-8")
