"""N-Triples and Turtle. An entity's id is its IRI, and rdfs:label gives its name."""

import hashlib
import re
from collections.abc import Iterator
from functools import cached_property
from typing import IO, Any, cast

from pyoxigraph import BlankNode, Literal, NamedNode, Quad, RdfFormat, parse

from pathkb_loaders.records import FACTS, NAMES, Batch, Kind, Record, batched
from pathkb_loaders.source import Source

LABEL = "http://www.w3.org/2000/01/rdf-schema#label"
LITERALS = "literals"


def read_ntriples(source: Source, _: Kind) -> Iterator[Batch]:
    return batched(_records(source, _ntriples(source)))


def read_turtle(source: Source, _: Kind) -> Iterator[Batch]:
    return batched(_records(source, _turtle(source)))


def in_language(tag: str | None, language: str) -> bool:
    return not tag or f"{tag}-".lower().startswith(f"{language}-".lower())


def _ntriples(source: Source) -> Iterator[tuple[int, Quad]]:
    """Line by line, so that a bad line cannot spoil the next."""
    for number, line in enumerate(source.lines(), 1):
        try:
            triples = list(parse(line, RdfFormat.N_TRIPLES))
        except SyntaxError as error:
            source.reject(number, _cause(error))
        else:
            yield from ((number, triple) for triple in triples)


def _turtle(source: Source) -> Iterator[tuple[int, Quad]]:
    feed = _Feed(source)
    try:
        for triple in parse(cast(IO[bytes], feed), RdfFormat.TURTLE, base_iri="file:///"):
            yield feed.line, triple
    except SyntaxError as error:  # never skipped: a statement has no fixed end to go on from
        raise source.error(error.lineno or feed.line, _cause(error)) from None


def _cause(error: SyntaxError) -> str:
    return re.sub(r"^Parser error .*?: ", "", error.msg)[:200] + "."


def _records(source: Source, triples: Iterator[tuple[int, Quad]]) -> Iterator[Record]:
    blanks = _BlankNodes(source)
    for line, triple in triples:
        head, relation, tail = triple.subject, triple.predicate.value, triple.object
        if isinstance(tail, NamedNode | BlankNode):
            yield FACTS, line, (blanks.id(head), relation, blanks.id(tail))
        elif (
            isinstance(tail, Literal)
            and relation == LABEL
            and in_language(tail.language, source.options.language)
        ):
            yield NAMES, line, (blanks.id(head), tail.value)
        else:
            source.left_out[LITERALS] += 1


class _Feed:
    """Hands the parser a line at a time, so that `line` is that of its latest triple."""

    def __init__(self, source: Source) -> None:
        self.line, self._lines, self._rest = 0, source.lines(), b""

    def read(self, size: int) -> bytes:
        if not self._rest:
            self._rest = next(self._lines, "").encode()
            self.line += bool(self._rest)
        part, self._rest = self._rest[:size], self._rest[size:]
        return part


class _BlankNodes:
    """Ids that belong to the file, and are the same at every load of it."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._anonymous: dict[str, int] = {}

    def id(self, term: Any) -> str:
        label: str = term.value
        if not isinstance(term, BlankNode):
            return label
        if re.fullmatch("[0-9a-f]{24,32}", label):  # the parser's random label for a `[]`
            label = f"#{self._anonymous.setdefault(label, len(self._anonymous))}"
        return f"_:{self._digest}-{label}"

    @cached_property
    def _digest(self) -> str:
        digest = hashlib.sha256()
        for line in self._source.lines():
            digest.update(line.strip().encode())
        return digest.hexdigest()[:12]
