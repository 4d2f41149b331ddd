"""Average precision of labelled pairs."""

from typing import Any

import numpy as np
import pandas as pd

from pathkb.typing import Array, Floats, Ints, Labelled


def average_precision(group: Ints, score: Floats, label: Array) -> Floats:
    """For each group from 0; NaN if it has no true pair. Ties give the mean over their orders."""
    order = np.lexsort((-score, group))
    group, score, label = group[order], score[order], label[order].astype(float)
    place = np.arange(len(group))
    tie = np.cumsum(np.append(0, (group[1:] != group[:-1]) | (score[1:] != score[:-1])))
    tie_start, group_start = np.searchsorted(tie, tie), np.searchsorted(group, group)
    tied, true = np.bincount(tie)[tie], np.bincount(tie, label)[tie]
    before = np.cumsum(label) - label
    # Given that this place holds a true pair: the true ones up to it, on average.
    found = before[tie_start] - before[group_start] + 1
    found = found + (place - tie_start) * (true - 1) / (tied - 1).clip(1)
    sums = np.bincount(group, true / tied * found / (place - group_start + 1))
    counts = np.bincount(group, label)
    return np.asarray(sums / np.where(counts, counts, np.nan))


def precision_figures(pairs: Labelled, score: Floats) -> dict[str, Any]:
    """`map` ranks all pairs of a relation together, and `map_per_head` those of each head."""
    label, (relation, names) = pairs["label"].to_numpy(), pd.factorize(pairs["relation"], sort=True)
    head = pairs.groupby(["relation", "head"]).ngroup().to_numpy()
    by_head = pd.Series(average_precision(head, score, label))
    table = pd.DataFrame(
        {
            "map": average_precision(relation, score, label),
            "map_per_head": by_head.groupby(pd.Series(relation).groupby(head).first()).mean().array,
            "true": np.bincount(relation[label], minlength=len(names)),
            "false": np.bincount(relation[~label], minlength=len(names)),
        },
        names,
    ).dropna()
    means = {name: float(table[name].mean()) for name in ("map", "map_per_head")}
    return means | {"per_relation": table.to_dict("index")}
