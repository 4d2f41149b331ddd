"""Lines a second that the readers parse and check, and verdicts on real samples.

The folder has freebase-rdf-sample.nt.gz, and the W3C N-Triples suite in w3c-ntriples/.
"""

import argparse
import gzip
import re
import tempfile
import time
from pathlib import Path

from pathkb import KnowledgeBase, PathkbError
from pathkb_cypher.schema import Schema
from pathkb_loaders import formats
from pathkb_loaders.records import FACTS, checked
from pathkb_loaders.source import Source
from synthetic import write_facts

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
data = parser.parse_args().data


def batches(path):
    source = Source(path.name, path)
    return ((kind, checked(t, kind, source, Schema())) for kind, t in formats.read(source, FACTS))


def speed(path, lines):
    started = time.monotonic()
    for _ in batches(path):
        pass
    print(f"{path.name}: {lines / (time.monotonic() - started):,.0f} lines/s")


with tempfile.TemporaryDirectory() as folder:
    speed(write_facts(Path(folder, "facts.tsv"), 3_000_000), 3_000_000)
    dump = gzip.decompress((data / "freebase-rdf-sample.nt.gz").read_bytes())
    repeated = Path(folder, "freebase.nt.gz")
    repeated.write_bytes(gzip.compress(dump * 50, 1))
    speed(repeated, 50 * dump.count(b"\n"))

    term = r"<http://rdf.freebase.com/ns/([^>]+)>"
    triples = re.findall(rf"(?m)^{term}\t{term}\t{term}", dump.decode())
    bookkeeping = ("type", "common", "base", "user", "freebase")
    wanted = [t for t in triples if t[1].split(".")[0] not in bookkeeping]
    wanted = {tuple("/" + part.replace(".", "/") for part in triple) for triple in wanted}
    read = {
        tuple(row.values())
        for kind, table in batches(data / "freebase-rdf-sample.nt.gz")
        for row in (table.select(FACTS.columns).to_pylist() if kind is FACTS else ())
    }
    print(f"Freebase: {len(wanted)} facts, {len(wanted - read)} lost, {len(read - wanted)} extra")

    suite = data / "w3c-ntriples"
    cases = re.findall(
        r"(?s)TestNTriples(Positive|Negative)Syntax.*?mf:action\s+<(.*?)>",
        (suite / "manifest.ttl").read_text(),
    )
    wrong = []
    for verdict, name in cases:
        try:
            KnowledgeBase(workspace=folder).load(suite / name, dry_run=True)
            found = "Positive"
        except PathkbError as error:
            found = "Negative" if ", line " in str(error) else "unreadable"
        wrong += [name] * (found != verdict)
    print(f"W3C N-Triples: {len(cases) - len(wrong)} of {len(cases)} verdicts right", *wrong)
