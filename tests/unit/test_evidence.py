from types import SimpleNamespace

import numpy as np
import pytest

from pathkb.graph.view import Vocabulary
from pathkb.infer.evidence import in_words, reasons_for
from pathkb.models.scorer import NeighbourRule
from samples import ids

DIRECT, OTHER = "A -r-> B", "A -s-> c -s-> B"
VECTORS = "entity vectors, not paths, give 60% of the score"
RULE = "neighbour rules give 30% of the score: B has <-s- c, and 75% of such have <-r- A"


@pytest.mark.parametrize(
    ("causes", "lines"),
    [
        ([0.5, 0.5, 0, 0], [DIRECT, OTHER]),
        ([0.3, 0.6, 0.1, 0], [VECTORS, DIRECT, OTHER]),
        ([0.45, 0.1, 0.15, 0.3], [DIRECT, OTHER, RULE]),
    ],
)
def test_the_largest_cause_comes_first_and_a_detour_counts_for_its_path(causes, lines):
    # The direct path, the same with a detour, another path, and one that speaks against it.
    steps = np.array([[0, -1, -1], [2, 3, 0], [2, 2, -1], [1, -1, -1]])
    via = np.array([[0, 1, -1, -1], [0, 2, 0, 1], [0, 2, 1, -1], [0, 1, -1, -1]])
    scores = SimpleNamespace(
        target=np.array([1]),
        entities=SimpleNamespace(ids=ids("a", "b", "c").take),
        owner=np.zeros(4, int),
        share=np.array([2, 2, 3, -9]),
        spell=lambda rows: (steps[rows], via[rows]),
        causes=lambda _: np.array([causes]),
        rules=lambda _: [NeighbourRule(True, 3, "c", 0.75)],
    )
    reasons = reasons_for(scores, np.array([0]), ids("a"), 0)
    (found,) = in_words(reasons, Vocabulary(("r", "s")), lambda _: {"a": "A", "b": "B"})
    assert found["evidence"] == lines
    assert (found["via"], found["steps"]) == (list("abacb"), ["-r->", "", "-s->", "-s->", ""])
