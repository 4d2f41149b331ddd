"""What each part of the default model is worth, on test data, with no database.

With --cut N, every eighth relation keeps only N training facts, and those relations are tested.
A folder with test_pairs.tsv.gz, such as NYT, gives pooled MAP.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import torch

from harness import read_facts
from pathkb.dataset.export import export
from pathkb.dataset.manifest import Manifest
from pathkb.dataset.plan import Plan, cut_folds
from pathkb.evaluate import pair_scores
from pathkb.evaluate.precision import precision_figures
from pathkb.evaluate.ranks import rank, rank_figures
from pathkb.graph.coded import Graph
from pathkb.graph.edges import FACT, NO_FACTS
from pathkb.graph.view import View
from pathkb.infer.calibrate import calibrate
from pathkb.models.default import features, training
from pathkb.models.default.fit import fit_default, held_out_lists
from pathkb.models.default.pool import Pooler
from pathkb.models.default.ranker import Ranker, fit_ranker
from pathkb.models.default.scorer import DefaultScorer
from pathkb.models.default.vectors import EntityVectors
from pathkb.models.device import one_thread
from pathkb.models.model import Model
from pathkb.settings import DEFAULT, resolve
from pathkb.walk.paths import Bounds
from pathkb.walk.snapshot import SnapshotWalker

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("--effort", default="fast")
parser.add_argument("--cut", type=int)
arguments = parser.parse_args()
data, cpu = arguments.data, torch.device("cpu")


def planned(facts, text, relations, valid):
    edges = pd.concat([facts.assign(text=False), text.assign(text=True)]).drop_duplicates()
    graph = Graph.of([edges])
    settings = resolve({"effort": arguments.effort}, DEFAULT, graph.mean_degree)
    folds, held_out = cut_folds(graph, relations, valid, NO_FACTS, 0)
    how = (held_out, 0, Bounds.of(settings), graph.vocabulary, DEFAULT, settings)
    manifest = Manifest(tuple(relations), graph.fingerprint, {}, "", 0, *how)
    return Plan.of(manifest, folds, graph, SnapshotWalker(graph, View(graph.vocabulary)))


def variants(plan, dataset, all_parts):
    def refitted(pooler):
        return DefaultScorer(pooler, fit_ranker(held_out_lists(plan, pooler), 0))

    def alone(pooler):
        return DefaultScorer(replace(pooler, vectors=no_vectors), Ranker(features.FEATURES))

    no_vectors = EntityVectors.none(plan.manifest.vocabulary.size)
    whole = fit_default(plan, dataset, cpu)
    yield "everything", whole
    with patch.object(training, "RNN_RATE", 0):  # its output starts at zero
        table = training.fit_paths(dataset, cpu)
    table = Pooler.on(plan.blind, plan.graph.entities, plan.manifest, table, whole.pooler.vectors)
    yield "without the RNN", refitted(table)
    yield "path model alone", alone(whole.pooler)
    yield "path model alone, without the RNN", alone(table)
    if all_parts:
        yield "without the ranker", replace(whole, ranker=Ranker(features.FEATURES))
        yield "without vectors", refitted(replace(whole.pooler, vectors=no_vectors))
        with patch.object(features, "neighbour_rules", lambda *_: (0, 0)):
            yield "without neighbour rules", refitted(whole.pooler)


def by_ranks():
    train, valid, test = (read_facts(data / f"{x}.tsv.gz") for x in ("train", "valid", "test"))
    relations, known = sorted(set(train["relation"])), valid
    if arguments.cut:
        train, small = train.sample(frac=1, random_state=0), relations[::8]
        cut = train["relation"].isin(small) & (
            train.groupby("relation").cumcount() >= arguments.cut
        )
        train, known = train[~cut], pd.concat([train[cut], valid])
        valid, test = valid[~valid["relation"].isin(small)], test[test["relation"].isin(small)]
    plan = planned(train, NO_FACTS, relations, valid)

    def measure(scorer):
        return rank_figures(rank(scorer, plan.walker, plan.graph, test, known))["mrr"]

    return plan, measure


def by_pairs():
    pairs = pd.read_csv(
        data / "test_pairs.tsv.gz", sep="\t", names=[*FACT, "label"], quoting=3, na_filter=False
    )
    pairs = pairs.astype({"label": bool}).sort_values("relation")
    facts, text = read_facts(data / "facts.tsv.gz"), read_facts(data / "text.tsv.gz")
    plan = planned(facts, text, sorted(set(pairs["relation"])), NO_FACTS)

    def measure(scorer):
        model = Model(plan.manifest, scorer, np.empty(0), plan.demand, calibrate(scorer, plan))
        scores = [
            pair_scores.on_graph(lambda _: plan.walker, [model], relation, rows)[0]
            for relation, rows in pairs.groupby("relation")
        ]
        return precision_figures(pairs, np.concatenate(scores))["map"]

    return plan, measure


with one_thread(), tempfile.TemporaryDirectory() as folder:
    labelled = (data / "test_pairs.tsv.gz").exists()
    plan, measure = by_pairs() if labelled else by_ranks()
    dataset = export(plan, NO_FACTS, Path(folder))
    for name, scorer in variants(plan, dataset, not (labelled or arguments.cut)):
        print(f"{data.name}, {name}: {measure(scorer):.4f}", flush=True)
