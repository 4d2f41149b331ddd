"""What a summary needs to know of the edges that stream past."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

import pandas as pd

from pathkb.infer.assess import BEST, Scope
from pathkb.output.spool import EDGES, as_frame


class Tally:
    def __init__(self, scope: Scope) -> None:
        self.best = as_frame([], EDGES)
        self.edges: Counter[str] = Counter()  # these three are by relation
        self._expected: dict[str, float] = defaultdict(float)
        self._highest: dict[str, float] = defaultdict(float)
        self._scope = scope

    def passing(self, tables: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        """The rows that reach the scope's threshold."""
        for table in filter(len, tables):
            if len(self.best) < BEST or table["confidence"].max() > self.best["confidence"].min():
                self.best = ranked(pd.concat([self.best, table])).head(BEST)
            for relation, confidence in zip(table["relation"], table["confidence"], strict=True):
                self._highest[relation] = max(self._highest[relation], confidence)
                if confidence >= self._scope.least:
                    self.edges[relation] += 1
                    self._expected[relation] += confidence
            yield table[table["confidence"] >= self._scope.least]

    def by_relation(self, found: Mapping[str, int]) -> pd.DataFrame:
        """`found` has the held-out facts that training found again, for each learned relation."""
        rows = [
            (name, edges, self._expected[name] / edges, None)
            if (edges := self.edges[name])
            else (name, 0, None, self._why(name, found))
            for name in sorted(self._scope.relations, key=lambda name: -self.edges[name])
        ]
        return pd.DataFrame(rows, columns=["relation", "edges", "precision", "why"])

    def _why(self, relation: str, found: Mapping[str, int]) -> str:
        if relation not in found:
            return "no path explains its facts"
        if not found[relation]:
            return "none of its held-out facts was found again"
        if relation not in self._highest:
            return (
                "none of its candidates is among the best"
                if self._scope.top
                else "it has no candidate"
            )
        return (
            f"its best candidate has a confidence of {int(100 * self._highest[relation]) / 100:.2f}"
        )


def ranked(edges: pd.DataFrame) -> pd.DataFrame:
    return edges.sort_values("confidence", ascending=False, kind="stable", ignore_index=True)
