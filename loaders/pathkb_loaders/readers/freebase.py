"""The Freebase RDF dump: N-Triples, or the earlier Turtle with a triple a line.

Neither is valid RDF throughout, so an RDF parser reads only the names.
"""

import functools
from collections.abc import Iterator

from pyoxigraph import Literal, RdfFormat, parse

from pathkb_loaders.readers.rdf import LITERALS, in_language
from pathkb_loaders.records import FACTS, NAMES, Batch, Kind, Record, batched
from pathkb_loaders.source import Source

NAMESPACE = "<http://rdf.freebase.com/ns/"
NAME = "/type/object/name"
BOOKKEEPING = ("/type/", "/common/", "/base/", "/user/", "/freebase/")


def read_freebase(source: Source, _: Kind) -> Iterator[Batch]:
    return batched(_records(source))


def freebase_id(key: str) -> str:
    """m.012rkqx is /m/012rkqx."""
    return "/" + key.replace(".", "/")


def _records(source: Source) -> Iterator[Record]:
    relation_of = functools.lru_cache(100_000)(_id)
    for number, line in enumerate(source.lines(), 1):
        terms = line.split(None, 2)
        if not terms or terms[0][0] in "#@":
            continue
        value = terms[-1].rstrip()
        if len(terms) < 3 or value[-1] != "." or not (value := value[:-1].rstrip()):
            source.reject(number, "expected a subject, a predicate, an object and a dot.")
            continue
        relation = relation_of(terms[1])
        if relation == NAME:
            yield from _name(source, number, terms[0], value)
        elif not relation or relation.startswith(BOOKKEEPING):
            source.left_out["lines of Freebase's bookkeeping"] += 1
        elif not (tail := _id(value)):
            source.left_out[f"{LITERALS} and web addresses"] += 1
        elif " " in tail or "\t" in tail or not (head := _id(terms[0])):
            source.reject(number, "the subject or the object is not one Freebase id.")
        else:
            yield FACTS, number, (head, relation, tail)


def _id(term: str) -> str | None:
    if term.startswith(NAMESPACE):
        return freebase_id(term[len(NAMESPACE) : -1])
    return freebase_id(term[3:]) if term.startswith("ns:") else None


def _name(source: Source, number: int, subject: str, literal: str) -> Iterator[Record]:
    if not in_language(literal.rpartition('"')[2].removeprefix("@"), source.options.language):
        source.left_out["names in other languages"] += 1
        return
    try:
        name = next(parse(f"_:s <p:> {literal} .", RdfFormat.N_TRIPLES)).object
    except SyntaxError:
        name = None
    if isinstance(name, Literal):
        yield NAMES, number, (_id(subject) or "", name.value)
    else:
        source.reject(number, "the name is not a well-formed literal.")
