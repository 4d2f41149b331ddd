"""What a user hands to a command, with the ids that the graph has for it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pathkb.graph.edges import FACT, NO_FACTS, NO_PAIRS, concat
from pathkb.graph.stored import Lookup, check_relations, read_relations
from pathkb.typing import Facts, Ids, Labelled
from pathkb.workspace import Workspace
from pathkb_cypher.errors import PathkbError
from pathkb_cypher.progress import log
from pathkb_cypher.session import Session
from pathkb_cypher.verdicts import Verdict
from pathkb_loaders import ingest, lists
from pathkb_loaders.inputs import Inputs, sources
from pathkb_loaders.records import ENTITIES, FACTS, PAIRS, VERDICTS, Kind
from pathkb_loaders.source import Options


@dataclass(frozen=True)
class Given:
    workspace: Workspace
    session: Session

    def facts(self, given: Inputs | None) -> Facts:
        return NO_FACTS if given is None else concat([self.records(given, FACTS)])

    def pairs(self, given: Inputs | None) -> Labelled:
        if given is None:
            return NO_PAIRS
        return self.records(given, PAIRS)[list(PAIRS.columns)].drop_duplicates()

    def records(self, given: Inputs, kind: Kind) -> pd.DataFrame:
        with self._sources(given, kind) as inputs:
            return lists.read_records(inputs, kind, self.session)

    def entities(
        self, texts: Sequence[str], file: Inputs | None, relations: Sequence[str], end: int
    ) -> Ids | None:
        """For the head (0) or tail (1) of these relations. None if nothing is given."""
        placed = [("", text) for text in texts]
        if file is not None:
            with self._sources(file, ENTITIES) as inputs:
                for _, source in inputs:
                    placed += lists.read_entities(source)[["place", "id"]].to_numpy().tolist()
        if not placed:
            return None
        db = self.session.graph()
        lookup = Lookup(db, (text for _, text in placed))
        labels = {label for name in relations for label in db.schema.ends(name)[end]}
        ids = []
        for place, text in placed:
            with _at(place):
                ids.append(lookup.id(text, labels))
        return np.array(list(dict.fromkeys(ids)), object)

    def triple(self, head: str, relation: str, tail: str) -> pd.DataFrame:
        return self.resolved(pd.DataFrame([[head, relation, tail, ""]], columns=[*FACT, "place"]))

    def resolved(self, rows: pd.DataFrame, lenient: bool = False) -> pd.DataFrame:
        """With ids for names. If `lenient`, a row with an unknown term gets a `note` of that."""
        db = self.session.graph()
        lookup, relations = Lookup(db, [*rows["head"], *rows["tail"]]), read_relations(db)
        found: list[tuple[str, str, str | None]] = []
        for head, relation, tail, place in rows[[*FACT, "place"]].to_numpy().tolist():
            lacking = [text for text in (head, tail) if not lookup.has(text)]
            lacking += [] if relation in relations else [relation]
            if lenient and lacking:
                found.append((head, tail, f"the graph has no '{lacking[0]}'"))
                continue
            with _at(place):
                check_relations([relation], relations)
                heads, tails = db.schema.ends(relation)
                found.append((lookup.id(head, heads), lookup.id(tail, tails), None))
        return rows.assign(**pd.DataFrame(found, rows.index, ["head", "tail", "note"]))

    def reviewed(self, given: Inputs, verdict: Verdict | None) -> pd.DataFrame:
        """The rows that have this verdict, or any; or all the rows of a plain list."""
        with self._sources(given, VERDICTS) as inputs:
            rows = lists.read_verdicts(inputs, self.session)
        rows = self.resolved(rows[rows["verdict"] != ""]).drop_duplicates([*FACT, "verdict"])
        for place in rows["place"][rows.duplicated(FACT)]:
            raise PathkbError(f"{place}this triple has the opposite verdict further up.")
        other = rows["verdict"].notna() & (rows["verdict"] != verdict) & (verdict is not None)
        if other.any():
            command = "reject" if verdict == "accepted" else "accept"
            log.info(
                "Leaving the rows marked %s, %d of them, to `pathkb %s`.",
                command,
                other.sum(),
                command,
            )
        return rows[~other]

    @contextmanager
    def _sources(self, given: Inputs, kind: Kind) -> Iterator[ingest.Inputs]:
        with self.workspace.scratch() as scratch:
            yield list(sources(given, kind, Options(), scratch))


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except PathkbError as error:
        raise PathkbError(f"{place}{error}") from None
