"""Sentences with linked entities, as JSON Lines; and the triples that any such sentence gives."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pathkb_loaders.readers.freebase import freebase_id
from pathkb_loaders.records import MENTIONS, Batch, Kind, Record, batched
from pathkb_loaders.source import Source

UNLINKED = "unlinked"
MAX_WORDS = 50  # between two entities; it keeps a long list of names from giving all its pairs


def read_sentences(source: Source, _: Kind) -> Iterator[Batch]:
    return batched(_records(source))


def triples(
    words: Sequence[str], entities: Mapping[int, str]
) -> Iterator[tuple[int, tuple[str, ...]]]:
    """For two entities, given by word index, the phrase is the words between them.

    Each triple comes with the index of its head.
    """
    places = sorted(entities)
    for i, first in enumerate(places):
        for second in places[i + 1 : i + 2 + MAX_WORDS]:
            if 0 < second - first - 1 <= MAX_WORDS and entities[first] != entities[second]:
                phrase = " ".join(words[first + 1 : second])
                yield first, (entities[first], phrase, entities[second], "")


def _records(source: Source) -> Iterator[Record]:
    for number, line in enumerate(source.lines(), 1):
        if line.strip():
            try:
                words, entities = _sentence(json.loads(line), source)
            except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
                cause = "expected JSON with `words`, and `entities` that have `index` and `entity`."
                source.reject(number, cause)
            else:
                yield from ((MENTIONS, number, triple) for _, triple in triples(words, entities))


def _sentence(sentence: Any, source: Source) -> tuple[list[str], dict[int, str]]:
    words = [word if isinstance(word, str) else word["word"] for word in sentence["words"]]
    linked = {entity["index"]: entity["entity"] for entity in sentence["entities"]}
    if "_blank_" in words:
        answers = sentence.get("answerSubset", ())
        blank = words.index("_blank_")
        linked[blank] = answers[0] if len(answers) == 1 else None
        words[blank] = next(iter(sentence.get("answerString", ())), "_blank_")
    if not all(isinstance(index, int) and 0 <= index < len(words) for index in linked):
        raise ValueError
    "".join([*words, *filter(None, linked.values())]).encode()  # JSON can hold what is not text
    source.left_out[UNLINKED] += sum(not id for id in linked.values())
    ids = {i: freebase_id(id) if re.match(r"[mg]\.", id) else id for i, id in linked.items() if id}
    return words, ids
