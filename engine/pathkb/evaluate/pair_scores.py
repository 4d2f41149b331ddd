"""Scores for one relation's test pairs, by which they can all be put in one ranking."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from pathkb.arrays import batches_by
from pathkb.dataset.pairs import ends
from pathkb.graph.view import Vocabulary
from pathkb.infer.proposals import Proposer
from pathkb.models.model import Model
from pathkb.models.paper.scorer import PaperScorer
from pathkb.settings import DEFAULT
from pathkb.typing import Floats, Labelled
from pathkb.walk.join import pair_routes
from pathkb.walk.paths import Bounds
from pathkb.walk.routes import Routes
from pathkb.walk.walker import Walker


def on_graph(
    walker: Callable[[Vocabulary], Walker], models: Sequence[Model], relation: str, pairs: Labelled
) -> list[Floats]:
    """The paper's methods share their paths."""

    @cache
    def routes(vocabulary: Vocabulary, bounds: Bounds, seed: int) -> Routes:
        return pair_routes(walker(vocabulary), *ends(pairs), bounds, seed)

    def of(model: Model) -> Floats:
        manifest = model.manifest
        if manifest.method == DEFAULT:
            return _calibrated(model, walker(manifest.vocabulary), relation, pairs)
        return classify(
            model, relation, routes(manifest.vocabulary, manifest.bounds, manifest.seed)
        )

    return [of(model) for model in models]


def classify(model: Model, relation: str, routes: Routes) -> Floats:
    assert isinstance(model.scorer, PaperScorer)
    system = model.scorer.systems.get(relation)
    return system.score(routes)[0] if system else np.zeros(len(routes.keys))


def _calibrated(model: Model, walker: Walker, relation: str, pairs: Labelled) -> Floats:
    """The default model ranks a source's answers. Its calibration compares those of different
    sources, since it knows whether a source has an answer at all. Each end counts by its number of
    entities: a country says little of which of its many people a fact is about."""
    if not model.can_predict(relation):
        return np.zeros(len(pairs))
    assert model.demand and model.calibration
    proposer, step = Proposer(model.scorer, model.demand), model.manifest.vocabulary.step(relation)
    odds = np.zeros(len(pairs))
    for inverse, end in enumerate(("head", "tail")):
        tree = proposer.tree(step + inverse)
        weight = max(model.demand.holders[tree], 1 - inverse)  # the graph may lack the relation
        for rows in batches_by(pairs.reset_index(drop=True), end):
            x = proposer.judge(walker, step + inverse, *ends(rows, inverse)).features
            odds[rows.index] += weight * model.calibration.log_odds(tree, x)
    return odds
