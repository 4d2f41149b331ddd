"""The path-RNN authors' files as a corpus, in place of a graph."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pathkb.arrays import mix, text_hash
from pathkb.dataset.manifest import Manifest
from pathkb.dataset.pairs import Examples
from pathkb.graph.edges import FACT, NO_FACTS, among, fingerprint
from pathkb.graph.view import Vocabulary
from pathkb.settings import resolve
from pathkb.typing import Edges, Facts, Labelled
from pathkb.walk.paths import SETTINGS, Bounds
from pathkb.walk.routes import Routes
from pathkb.walk.trie import Trie
from pathkb_cypher.errors import PathkbError
from pathkb_cypher.progress import track
from pathkb_loaders.readers.path_files import PairPaths, part_file, read_part, relation_folders

_TRAINING = ("positive", "negative", "dev")
_WALKING = (*SETTINGS, "false_pairs")


class PathFiles:
    """Only one relation's paths are in memory at a time. The dev pairs are held out."""

    trie, demand = Trie.of({}), None

    def __init__(
        self,
        folder: Path,
        relations: Sequence[str],
        method: str,
        given: Mapping[str, Any],
        seed: int,
        testing: bool,
    ) -> None:
        """When `testing`, a test pair that is also in the other files is left out of them."""
        self._folders = chosen_folders(folder, relations)
        if fixed := [name for name in given if name in _WALKING]:
            raise PathkbError(f"The path files fix --{fixed[0].replace('_', '-')}. Leave it out.")
        self.test_pairs = pd.concat(
            _table(name, list(read_part(path, "test")) if testing else [])
            for name, path in self._folders.items()
        )
        names, edges = set[str](), []
        for relation in track(self._folders, "Reading paths", len(self._folders)):
            pairs = self._read(relation, "positive") + self._read(relation, "negative")
            names.update(name for pair in pairs for path in pair.paths for name in path)
            edges += [edge for pair in pairs for edge in _edges(relation, pair)]
        self._edges = pd.DataFrame(edges, columns=[*FACT, "text"]).astype({"text": bool})
        self.facts: Facts = self._edges[self._edges["relation"].isin(self._folders)][FACT]
        names = {name.removeprefix("_") for name in names}
        vocabulary = Vocabulary(
            tuple(sorted({*self._folders, *(name for name in names if not _is_phrase(name))})),
            tuple(sorted(filter(_is_phrase, names))),
        )
        settings = {k: v for k, v in resolve(given, method, 0).items() if k not in _WALKING}
        self.manifest = Manifest(
            relations=tuple(self._folders),
            fingerprint=self._digest(),
            size={},
            valid=fingerprint([NO_FACTS]),
            hidden=0,
            calibration_folds=0,
            seed=seed,
            bounds=Bounds(0),
            vocabulary=vocabulary,
            method=method,
            settings=settings,
        )

    def edges(self) -> Iterator[Edges]:
        """The true training pairs, and the paths of one step."""
        yield self._edges

    def examples(self, relation: str) -> Examples:
        positive, negative, dev = (self._read(relation, part) for part in _TRAINING)
        pairs = positive + negative + dev
        label, held_out = [pair.label for pair in pairs], np.arange(len(pairs))[::-1] < len(dev)
        return Examples(_routes(pairs, self.manifest.vocabulary), np.array(label, bool), held_out)

    def test_routes(self, relation: str, vocabulary: Vocabulary) -> Routes:
        """For the relation's rows of `test_pairs`."""
        return _routes(list(read_part(self._folders[relation], "test")), vocabulary)

    def _read(self, relation: str, part: str) -> list[PairPaths]:
        pairs = sorted(read_part(self._folders[relation], part))
        return list(compress(pairs, ~among(_table(relation, pairs), self.test_pairs)))

    def _digest(self) -> str:
        digest = hashlib.sha256()
        for file in (
            part_file(path, part) for path in self._folders.values() for part in _TRAINING
        ):
            if file:
                with file.open("rb") as stream:
                    digest.update(hashlib.file_digest(stream, "sha256").digest())
        return digest.hexdigest()[:16]


def chosen_folders(folder: Path, relations: Sequence[str]) -> dict[str, Path]:
    """A relation is named as its folder, which has _ for Freebase's /."""
    folders = relation_folders(folder)
    if not folders:
        raise PathkbError(f"{folder} holds no path files, such as positive_matrix.")
    wanted = sorted({name if name in folders else name.replace("/", "_") for name in relations})
    if absent := [name for name in wanted if name not in folders]:
        raise PathkbError(f"{folder} has no folder for the relation {absent[0]}.")
    return {name: folders[name] for name in wanted or sorted(folders)}


def _is_phrase(name: str) -> bool:
    return not name.startswith("/")


def _table(relation: str, pairs: Sequence[PairPaths]) -> Labelled:
    rows = [(pair.head, relation, pair.tail, pair.label) for pair in pairs]
    return pd.DataFrame(rows, columns=[*FACT, "label"]).astype({"label": bool})


def _edges(relation: str, pair: PairPaths) -> Iterator[tuple[str, str, str, bool]]:
    if pair.label:
        yield pair.head, relation, pair.tail, False
    for step in (path[0] for path in pair.paths if len(path) == 1):
        name = step.removeprefix("_")
        head, tail = (pair.head, pair.tail) if name == step else (pair.tail, pair.head)
        yield head, name, tail, _is_phrase(name)


def _routes(pairs: Sequence[PairPaths], vocabulary: Vocabulary) -> Routes:
    """A step that the vocabulary lacks gets the number after its last."""
    paths = [path for pair in pairs for path in pair.paths]
    names = [*vocabulary.relations, *vocabulary.phrases]
    step_of = {f"_{name}": 2 * n + 1 for n, name in enumerate(names)}
    step_of |= {name: 2 * n for n, name in enumerate(names) if not name.startswith("_")}
    length = np.array([len(path) for path in paths], int)
    steps = np.full((len(paths), length.max(initial=1)), -1, np.int32)
    flat = [step_of.get(name, vocabulary.size) for name in chain(*paths)]
    steps[np.arange(steps.shape[1]) < length[:, None]] = flat
    keys = mix(text_hash([pair.head for pair in pairs]), text_hash([pair.tail for pair in pairs]))
    pair = np.arange(len(pairs)).repeat([len(pair.paths) for pair in pairs] or 0)
    return Routes(keys, pair, steps, steps[:, :0], np.empty(0, object))
