"""Edges into a file, batch by batch, in the format that its name ends with."""

import contextlib
import csv
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote
from xml.sax.saxutils import escape, quoteattr

import pyarrow as pa
import pyarrow.parquet as pq
from pyoxigraph import NamedNode

from pathkb.files import atomic_file
from pathkb_cypher.errors import PathkbError
from pathkb_loaders.lists import FORMULA, has_verdicts

Batches = Iterable[pa.RecordBatch]


def check_out(out: Path) -> Path:
    if out.suffix.lower() not in _WRITERS:
        raise PathkbError(f"The name of {out} must end in {', '.join(_WRITERS)}.")
    if out.is_dir():
        raise PathkbError(f"{out} is a folder. Name a file.")
    if out.suffix.lower() == ".csv" and out.exists() and has_verdicts(out):
        raise PathkbError(f"{out} has verdicts in it. Name another file, or remove it first.")
    return out


def write_edges(out: Path, batches: Batches, schema: pa.Schema) -> int:
    count = 0

    def counted() -> Iterator[pa.RecordBatch]:
        nonlocal count
        for batch in batches:
            count += len(batch)
            yield batch

    with atomic_file(out) as draft:
        _WRITERS[out.suffix.lower()](draft, counted(), schema)
    return count


def _parquet(path: Path, batches: Batches, schema: pa.Schema) -> None:
    with pq.ParquetWriter(path, schema, compression="zstd") as writer:
        for batch in batches:
            writer.write_batch(batch)


def _csv(path: Path, batches: Batches, schema: pa.Schema) -> None:
    """To be reviewed in a spreadsheet, so with a column for the verdict and one for its reason."""
    shown = ["head", "relation", "tail", "head_name", "tail_name", "confidence", "evidence"]
    shown += ["run"] * ("run" in schema.names)

    def cell(value: Any) -> Any:
        text = " | ".join(value) if isinstance(value, list) else value
        return "'" + text if isinstance(text, str) and re.match(FORMULA, text) else text

    with path.open("w", encoding="utf-8", newline="") as file:
        # With all text in quotes, no other separator can split off a formula.
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        file.write(",".join([*shown, "verdict", "why"]) + "\r\n")
        writer.writerows([*(cell(row[name]) for name in shown), "", ""] for row in _rows(batches))


def _ntriples(path: Path, batches: Batches, _: pa.Schema) -> None:
    with path.open("w", encoding="utf-8") as file:
        for row in _rows(batches):
            terms = zip(("head", "relation", "tail"), ("entity", "relation", "entity"), strict=True)
            file.write(" ".join(str(_iri(row[column], kind)) for column, kind in terms) + " .\n")


def _iri(id: str, kind: str) -> NamedNode:
    if re.match(r"\w+://|urn:", id):
        with contextlib.suppress(ValueError):
            return NamedNode(id)
    return NamedNode(f"urn:pathkb:{kind}:{quote(id)}")


def _graphml(path: Path, batches: Batches, schema: pa.Schema) -> None:
    keys = {"relation": "string", "confidence": "double", "evidence": "string"}
    keys |= {"run": "string"} if "run" in schema.names else {}
    declared = [("name", "node", "string"), *((key, "edge", kind) for key, kind in keys.items())]
    seen = set()

    def data(key: str, value: Any) -> str:
        text = "\n".join(value) if isinstance(value, list) else str(value)
        return f'<data key="{key}">{escape(_xml(text))}</data>'

    with path.open("w", encoding="utf-8") as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n')
        file.write('<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
        for key, owner, kind in declared:
            file.write(f'<key id="{key}" for="{owner}" attr.name="{key}" attr.type="{kind}"/>\n')
        file.write('<graph edgedefault="directed">\n')
        for row in _rows(batches):
            ids = {end: quoteattr(_xml(row[end])) for end in ("head", "tail")}
            for end, id in ids.items():
                if id not in seen:
                    seen.add(id)
                    file.write(f"<node id={id}>{data('name', row[f'{end}_name'])}</node>\n")
            values = "".join(data(key, row[key]) for key in keys)
            file.write(f"<edge source={ids['head']} target={ids['tail']}>{values}</edge>\n")
        file.write("</graph>\n</graphml>\n")


def _xml(text: str) -> str:
    """XML cannot hold most control characters in any form."""
    return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", lambda c: ascii(c[0])[1:-1], text)


def _rows(batches: Batches) -> Iterator[dict[str, Any]]:
    return (row for batch in batches for row in batch.to_pylist())


_WRITERS: dict[str, Callable[[Path, Batches, pa.Schema], None]] = {
    ".csv": _csv,
    ".parquet": _parquet,
    ".nt": _ntriples,
    ".graphml": _graphml,
}
