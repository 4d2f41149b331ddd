"""Tables of edges."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from pathkb.arrays import member, mix, text_hash
from pathkb.typing import Array, Edges, Facts, Labelled

FACT = ["head", "relation", "tail"]
NO_FACTS: Facts = pd.DataFrame({column: pd.Series([], dtype="str") for column in FACT})
NO_PAIRS: Labelled = NO_FACTS.assign(label=np.empty(0, bool))


def concat(tables: Iterable[Facts]) -> Facts:
    """The distinct facts of the tables, sorted so that nothing depends on their order."""
    facts = pd.concat([NO_FACTS, *(table[FACT] for table in tables)])
    return facts.drop_duplicates().sort_values(FACT, ignore_index=True)


def column_hash(column: "pd.Series[str]") -> Array:
    codes, distinct = pd.factorize(column)
    return text_hash(distinct)[codes]


def fact_hash(facts: Facts) -> Array:
    return mix(*(column_hash(facts[column]) for column in FACT))


def pair_hash(facts: Facts) -> Array:
    """The same for all edges between two entities, whichever way they point."""
    head, tail = column_hash(facts["head"]), column_hash(facts["tail"])
    return mix(np.minimum(head, tail), np.maximum(head, tail))


def among(facts: Facts, others: Facts) -> Array:
    return member(fact_hash(facts), fact_hash(others))


def fingerprint(tables: Iterable[Edges | Facts]) -> str:
    """The same for the same edges, in any order and any chunks."""
    total = 0
    for edges in tables:
        total += int(
            mix(fact_hash(edges), edges["text"].to_numpy() if "text" in edges else 0).sum()
        )
    return f"{total % 2**64:016x}"
