import gzip
import json
import re

import pytest

from pathkb import PathkbError
from pathkb_loaders.records import MENTIONS
from pathkb_loaders.source import Source
from samples import records

HTTP = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n"
PAGE = (
    "<html><p>Café owner <b>Zoë</b> was born\n in <a href='x.y'>Oslo</a> &amp; met Dr. Bob. "
    "Oslo is cold.</p><p>Zoë</p><p>likes Bob</p></html>"
)
IDS = {"Zoë": "/m/0z", "Oslo": "/m/0o", "Bob": "/m/0b"}


def triples(path):
    source = Source(path.name, path)
    return [row[:3] for row in records(source)[MENTIONS]], source.left_out["unlinked"]


def sentence(text, entities, **more):
    links = [{"index": index, "entity": entity} for index, entity in entities.items()]
    return json.dumps({"words": [{"word": w} for w in text.split()], "entities": links, **more})


def test_a_sentence_gives_the_words_between_each_two_entities(write):
    lines = [
        sentence(
            "Ann left _blank_ for Rome",
            {0: "m.0a", 4: "m.0r"},
            answerSubset=["m.0o"],
            answerString=["Oslo"],
        ),
        sentence("Ann Rome and _blank_", {0: "m.0a", 1: "m.0r"}, answerSubset=[]),
    ]
    assert triples(write("\n".join(lines))) == (
        [
            ("/m/0a", "left", "/m/0o"),
            ("/m/0a", "left Oslo for", "/m/0r"),
            ("/m/0o", "for", "/m/0r"),
        ],
        1,
    )


@pytest.mark.parametrize(
    "line", ["{", "[]", '{"words": []}', sentence("a b", {5: "m.0a"}), sentence("\ud800", {})]
)
def test_a_bad_sentence_is_named(write, line):
    with pytest.raises(PathkbError, match="line 2: "):
        triples(write(f"{sentence('a', {})}\n{line}\n", "a.jsonl"))


def annotations(page, encoding, shift):
    for found in re.finditer("|".join(IDS).encode(encoding), page):
        name, (start, end) = found[0].decode(encoding), (place + shift for place in found.span())
        yield "doc-1", encoding, name, start, end, 0.99, "6.6e-05", IDS[name]


@pytest.mark.parametrize("encoding", ["UTF-8", "ISO-8859-1"])
@pytest.mark.parametrize("shift", [0, len(HTTP)])
def test_facc1_with_its_pages(write, encoding, shift):
    page = PAGE.encode(encoding)
    rows = list(annotations(page, encoding, shift))
    rows += [("doc-1", encoding, "Paris", 60, 65, 1, 0, "/m/0p"), ("absent", *rows[0][1:])]
    file = write(rows, "00.anns.tsv")
    with pytest.raises(PathkbError, match="hold no text"):
        triples(file)

    def record(document):
        head = f"WARC/0.18\r\nWARC-Type: response\r\nWARC-TREC-ID: {document}\r\n"
        return (
            f"{head}Content-Length: {len(HTTP + page)}\r\n\r\n".encode() + HTTP + page + b"\r\n\r\n"
        )

    write(gzip.compress(record("doc-0") + record("doc-1")), "00.warc.gz")
    assert triples(file) == (
        [
            ("/m/0z", "was born in", "/m/0o"),
            ("/m/0z", "was born in Oslo & met Dr.", "/m/0b"),
            ("/m/0o", "& met Dr.", "/m/0b"),
        ],
        2,
    )
