"""ReVerb's ClueWeb extractions. Their arguments are strings, which staging links by name."""

from collections.abc import Iterator

from pathkb_loaders.records import EXTRACTIONS, Batch, Kind, Record, batched
from pathkb_loaders.source import Source


def read_reverb(source: Source, _: Kind) -> Iterator[Batch]:
    return batched(_records(source))


def _records(source: Source) -> Iterator[Record]:
    for number, line in enumerate(source.lines(), 1):
        fields = [field.strip() for field in line.split("\t")]
        if len(fields) == 10:
            yield EXTRACTIONS, number, (*fields[1:4], fields[7])
        elif any(fields):
            source.reject(number, f"expected ReVerb's 10 fields, found {len(fields)}.")
