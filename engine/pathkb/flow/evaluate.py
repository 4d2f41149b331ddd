"""An evaluation: hide the test, find or train each method's model, and measure."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pathkb.arrays import uniform
from pathkb.dataset.manifest import Manifest
from pathkb.dataset.pairs import with_false_pairs
from pathkb.evaluate import pair_scores
from pathkb.evaluate.comparison import Figures, compare
from pathkb.evaluate.precision import precision_figures
from pathkb.evaluate.ranks import rank, rank_figures
from pathkb.flow.job import Job
from pathkb.flow.train import Trainer, systems_of, systems_on
from pathkb.graph.edges import FACT, among, concat, fact_hash
from pathkb.models.model import Model, count_learned, read_manifest
from pathkb.models.paper.scorer import PaperScorer
from pathkb.parallel import map_here, map_shards
from pathkb.settings import DEFAULT, PAPER
from pathkb.typing import Facts, Floats, Labelled
from pathkb_cypher.errors import PathkbError
from pathkb_cypher.progress import log, track

HELD_OUT, MOST_HELD_OUT = 0.1, 3_000  # where there is no test file

Models = Mapping[str, Model]  # by method


@dataclass(frozen=True, eq=False)
class Evaluation:
    trainer: Trainer
    methods: Sequence[str]
    model: Path | None  # tested in place of any that it would train
    started: float = field(default_factory=time.monotonic)

    def on_graph(
        self, job: Job, relations: Sequence[str], test: Facts, pairs: Labelled, training: Labelled
    ) -> Figures:
        """Ranks of `test` or precision of `pairs`; with neither, both, on facts of its own."""
        if not len(test) and not len(pairs):
            test = self._hold_out(job)
            pairs = labelled(job, test, self.trainer.given, self.trainer.seed or 0)
        asked = pd.concat([pairs, test.assign(label=True)])
        hidden = _say_hidden(job, asked)
        if relations:
            test, pairs = (rows[rows["relation"].isin(relations)] for rows in (test, pairs))
            if not len(test) and not len(pairs):
                raise PathkbError("The test file has nothing of the relations given.")
        _say_doubts(job, pairs)
        true = concat([asked[asked["label"]]])
        models = self._models(job, true, training[~among(training, asked)])
        results: list[dict[str, Figures]] = []
        if len(pairs):
            scores = partial(pair_scores.on_graph, job.walker)
            results.append(_precision(models, pairs.sort_values(FACT), scores))
        if len(test):
            results.append({method: _ranks(job, model, test) for method, model in models.items()})
        return self._report(models, results) | hidden

    def on_path_files(self, folder: Path, relations: Sequence[str]) -> Figures:
        files = self.trainer.path_files(folder, relations, self.methods, testing=True)
        true = files.test_pairs[files.test_pairs["label"]]
        stored = self._stored(lambda method: replace(files.manifest, method=method), true)
        models = {method: Model.load(folder) for method, folder in stored.items()}
        if lacking := [method for method in self.methods if method not in models]:
            models |= _unkept(systems_of(files, lacking))

        def scores(models: Sequence[Model], relation: str, pairs: Labelled) -> list[Floats]:
            routes = cache(partial(files.test_routes, relation))
            return [
                pair_scores.classify(model, relation, routes(model.manifest.vocabulary))
                for model in models
            ]

        return self._report(models, [_precision(models, files.test_pairs, scores)])

    def _hold_out(self, job: Job) -> Facts:
        facts = job.graph.facts_of(job.relations)
        share, seed = min(HELD_OUT, MOST_HELD_OUT / max(1, len(facts))), self.trainer.seed or 0
        test = facts[uniform(seed, 3, fact_hash(facts)) < share]
        if not len(test):
            raise PathkbError(f"{len(facts)} facts are too few to hold any out. Load more.")
        log.info(
            "With no test file, it holds out %s of %s facts, at random by seed %d. It ranks them "
            "among all entities, and against false pairs that the walks reach.",
            *(f"{len(test):,}", f"{len(facts):,}", seed),
        )
        job.hold_out(test)
        return test

    def _models(self, job: Job, true: Facts, training: Labelled) -> Models:
        trainer = self.trainer
        if self.model:
            _check_model(job, read_manifest(self.model))
        stored = self._stored(lambda method: trainer.manifest(job, method, training), true)
        if DEFAULT in self.methods and DEFAULT not in stored:
            stored[DEFAULT] = trainer.from_graph(job, DEFAULT, training)
        models = {method: job.load(folder) for method, folder in stored.items()}
        if lacking := [method for method in self.methods if method not in models]:
            plan = job.plan(trainer.manifest(job, lacking[0], training), training)
            models |= _unkept(systems_on(plan, lacking, training))
        return models

    def _stored(self, wanted: Callable[[str], Manifest], true: Facts) -> dict[str, Path]:
        if not self.model:
            found = {name: self.trainer.trained_as(wanted(name), true) for name in self.methods}
            return {method: folder for method, folder in found.items() if folder}
        if seen := count_learned(self.model, true):
            raise PathkbError(
                f"The model learned from {seen} of the test facts. Leave out --model."
            )
        return {self.methods[0]: self.model}

    def _report(self, models: Models, results: Sequence[dict[str, Figures]]) -> Figures:
        figures = compare({method: models[method].manifest for method in self.methods}, results)
        return figures | {"seconds": round(time.monotonic() - self.started, 1)}


def labelled(job: Job, test: Facts, given: Mapping[str, Any], seed: int) -> Labelled:
    """Test facts that the job hides, and false pairs for them, drawn as those for training are."""
    plan = job.plan(job.manifest(PAPER[0], given, seed))
    known = dict(iter(concat([plan.facts, job.valid, test]).groupby("relation")))

    def work(true: Facts) -> Labelled:
        return with_false_pairs(plan, plan.walker, true, known[true["relation"].iloc[0]])

    return pd.concat(map_shards(work, (true for _, true in test.groupby("relation"))))


def _say_hidden(job: Job, test: Facts) -> dict[str, int]:
    hidden = job.graph.hidden
    found = among(hidden, test)
    facts, twins = int(found.sum()), int((~found & ~among(hidden, job.valid)).sum())
    log.info("Found and hid %s test facts in the graph, and %s twins.", f"{facts:,}", f"{twins:,}")
    return {"hidden_facts": facts, "hidden_twins": twins}


def _say_doubts(job: Job, pairs: Labelled) -> None:
    if both := int(pairs.duplicated(FACT).sum()):
        log.warning("%d test pairs are labelled both true and false, and count as both.", both)
    if unknown := sorted(set(pairs["relation"]) - set(job.relations)):
        log.warning("The graph has no facts of %s, so their pairs tie.", ", ".join(unknown[:5]))


def _check_model(job: Job, manifest: Manifest) -> None:
    if len(job.graph.hidden) and not manifest.settings:  # format 1 has no record of its facts
        raise PathkbError("This older model may have seen the test facts. Leave out --model.")
    if untrained := set(job.relations) - set(manifest.relations):
        log.warning("The model was not trained for %d of the test's relations.", len(untrained))


def _unkept(scorers: Mapping[str, PaperScorer]) -> dict[str, Model]:
    """Measuring needs no confidences, which take the paper's methods longer than training."""
    return {name: Model(scorer.manifest, scorer, np.empty(0)) for name, scorer in scorers.items()}


def _ranks(job: Job, model: Model, test: Facts) -> Figures:
    walker = job.walker(model.manifest.vocabulary)
    return rank_figures(rank(model.scorer, walker, job.graph, test, job.valid))


def _precision(
    models: Models,
    pairs: Labelled,
    scores: Callable[[Sequence[Model], str, Labelled], list[Floats]],
) -> dict[str, Figures]:
    if not pairs["label"].any():
        raise PathkbError("No test pair is labelled true, so there is no precision to measure.")
    if none_true := sorted(set(pairs["relation"]) - set(pairs["relation"][pairs["label"]])):
        log.warning("Leaving out %s: no test pair is true.", ", ".join(none_true[:5]))
    shards = [(str(relation), rows) for relation, rows in pairs.groupby("relation")]
    found = map_here(lambda shard: scores(list(models.values()), *shard), shards)
    by_method = zip(*track(found, "Scoring pairs", len(shards)), strict=True)
    pairs = pd.concat(rows for _, rows in shards)
    return {
        method: precision_figures(pairs, np.concatenate(parts))
        for method, parts in zip(models, by_method, strict=True)
    }
