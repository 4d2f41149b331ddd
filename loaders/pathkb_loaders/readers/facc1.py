"""FACC1's entity annotations, with the WARC pages beside them that hold the text."""

import codecs
import html
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from warcio.archiveiterator import ArchiveIterator
from warcio.exceptions import ArchiveLoadFailed
from xopen import xopen

from pathkb_cypher.errors import PathkbError
from pathkb_loaders.readers.sentences import UNLINKED, triples
from pathkb_loaders.records import MENTIONS, Batch, Kind, Record, batched
from pathkb_loaders.source import Source

MAX_PAGE = 50_000_000  # bytes
INLINE = "a|abbr|b|big|cite|code|em|font|i|small|span|strong|sub|sup|u"
# A full stop ends a sentence unless it follows an initial or a title such as "Dr".
SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<!\b[A-Z][a-z])[.!?][\"')]*(\s+[^a-z\s]|\s+$)")


class Annotation(NamedTuple):
    start: int
    end: int
    text: str
    entity: str
    encoding: str
    line: int


def read_facc1(source: Source, _: Kind) -> Iterator[Batch]:
    return batched(_records(source))


def _records(source: Source) -> Iterator[Record]:
    waiting = _annotations(source)
    for document, page in _pages(source, waiting):
        annotations = waiting.pop(document)
        page, placed = _place(page, annotations)
        source.left_out[UNLINKED] += len(annotations) - len(placed)
        for words, named in _sentences(page, placed):
            for head, triple in triples(words, {i: one.entity for i, one in named.items()}):
                yield MENTIONS, named[head].line, triple
    source.left_out[UNLINKED] += sum(map(len, waiting.values()))


def _annotations(source: Source) -> dict[str, list[Annotation]]:
    found = defaultdict(list)
    for number, line in enumerate(source.lines(), 1):
        if line.strip():
            try:
                document, encoding, text, start, end, _, _, entity = line.strip().split("\t")
                codecs.lookup(encoding)
                found[document].append(
                    Annotation(int(start), int(end), text, entity, encoding, number)
                )
            except (ValueError, LookupError):
                source.reject(
                    number, "expected FACC1's 8 fields, with an encoding and two offsets."
                )
    return found


def _pages(source: Source, wanted: dict[str, list[Annotation]]) -> Iterator[tuple[str, bytes]]:
    """The wanted documents, from their HTTP headers on."""
    stem = source.path.name.partition(".")[0]
    archives = [*source.path.parent.glob("*.warc"), *source.path.parent.glob("*.warc.gz")]
    if not archives:
        raise PathkbError(
            f"{source} has FACC1 annotations, which hold no text. "
            "Put their pages beside it, as .warc or .warc.gz files."
        )
    for archive in sorted(archives, key=lambda file: (file.name.partition(".")[0] != stem, file)):
        if not wanted:
            return
        try:
            with xopen(archive, "rb", threads=0) as stream:  # ClueWeb09 is gzipped whole
                for record in ArchiveIterator(stream, no_record_parse=True):
                    if (document := record.rec_headers.get_header("WARC-TREC-ID")) in wanted:
                        yield document, record.raw_stream.read(MAX_PAGE)
        except (ArchiveLoadFailed, OSError, EOFError) as error:
            raise PathkbError(f"{archive} cannot be read as WARC: {error}") from error


def _place(page: bytes, annotations: list[Annotation]) -> tuple[bytes, list[Annotation]]:
    """The annotations whose offsets hold their mention, counted from the headers or the body."""

    def fitting(text: bytes) -> tuple[bytes, list[Annotation]]:
        return text, [
            one
            for one in sorted(annotations)
            if _words(text[one.start : one.end].decode(one.encoding, "replace")) == one.text.split()
        ]

    body = re.split(rb"\r?\n\r?\n", page, maxsplit=1)[-1]
    return max(fitting(page), fitting(body), key=lambda found: len(found[1]))


def _sentences(
    page: bytes, annotations: list[Annotation]
) -> Iterator[tuple[list[str], dict[int, Annotation]]]:
    """Each sentence from its first mention to its last. A mention is one word."""
    words: list[str] = []
    named: dict[int, Annotation] = {}
    end = 0
    for one in annotations:
        if one.start < end:  # inside the mention before it
            continue
        gap = page[end : one.start].decode(one.encoding, "replace")
        between = _words(gap)
        ends = SENTENCE_END.search(" ".join(between) + " ")
        if not named or ends or re.search(rf"(?i)<(?!/?({INLINE})\b)[!/a-z]", gap):
            yield words, named
            words, named, between = [], {}, []
        words += between
        named[len(words)] = one
        words.append(one.text)
        end = one.end
    yield words, named


def _words(markup: str) -> list[str]:
    return html.unescape(re.sub(r"<[^<>]*>", "", markup)).split()
