from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from pathkb.evaluate.comparison import p_value
from pathkb.evaluate.precision import average_precision, precision_figures
from samples import frame


def plain(labels):
    return np.mean([sum(labels[: i + 1]) / (i + 1) for i, true in enumerate(labels) if true])


@given(st.lists(st.tuples(st.sampled_from([-np.inf, 0, 1]), st.booleans()), max_size=5))
def test_ties_give_the_mean_over_all_their_orders(others):
    pairs = [(0, True), *others]
    orders = (sorted(order, key=lambda pair: -pair[0]) for order in permutations(pairs))
    expected = np.mean([plain([label for _, label in order]) for order in orders])
    score, label = (np.array(column * 2) for column in zip(*pairs, strict=True))
    found = average_precision(np.repeat([1, 0], len(pairs)), score, label)
    assert found == pytest.approx([expected] * 2)


def test_pooled_and_per_head_figures():
    rows = [
        ("a", "r", 9, 0),
        ("a", "r", 8, 1),
        ("b", "r", 2, 1),
        ("b", "r", 1, 0),
        ("c", "r", 0, 0),
    ]
    rows += [("a", "s", 1, 1), ("a", "none true", 1, 0)]
    pairs = frame((h, r, str(s)) for h, r, s, _ in rows).assign(label=[bool(r[3]) for r in rows])
    figures = precision_figures(pairs, np.array([row[2] for row in rows], float))
    assert figures["per_relation"] == {
        "r": {"map": pytest.approx(7 / 12), "map_per_head": 0.75, "true": 2, "false": 3},
        "s": {"map": 1, "map_per_head": 1, "true": 1, "false": 0},
    }
    assert (figures["map"], figures["map_per_head"]) == pytest.approx((19 / 24, 0.875))


@pytest.mark.parametrize("relations", [2, 10, 30])
def test_the_permutation_test_agrees_with_scipy(relations):
    first, second = np.random.default_rng(1).normal([[0.3], [0]], 1, (2, relations))
    expected = stats.permutation_test((first - second,), np.mean, permutation_type="samples", rng=0)
    assert p_value(first, second) == pytest.approx(expected.pvalue, abs=0.02)
    assert p_value(first, first) == 1
