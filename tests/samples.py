"""Made-up graphs."""

import random
from collections import defaultdict

import numpy as np
import pandas as pd

from pathkb.dataset.export import export
from pathkb.dataset.manifest import Manifest
from pathkb.dataset.plan import Plan, cut_folds
from pathkb.graph.coded import Graph
from pathkb.graph.edges import FACT, NO_FACTS
from pathkb.graph.view import View
from pathkb.settings import resolve
from pathkb.walk.paths import Bounds
from pathkb.walk.snapshot import SnapshotWalker
from pathkb_cypher.schema import Schema
from pathkb_loaders import formats
from pathkb_loaders.records import FACTS, checked


def frame(facts):
    return pd.DataFrame(list(facts), columns=FACT, dtype="str")


def graph_of(facts, mentions=()):
    edges = pd.concat([frame(facts).assign(text=False), frame(mentions).assign(text=True)])
    return Graph.of([edges])


def all_ids(graph):
    return graph.entities.ids(np.arange(len(graph.entities)))


def walker_of(graph):
    return SnapshotWalker(graph, View(graph.vocabulary))


def plan_of(graph, relations, method, valid=NO_FACTS, **given):
    settings = resolve(given, method, graph.mean_degree)
    folds, held_out = cut_folds(graph, relations, valid, NO_FACTS, 0)
    made_from = (graph.fingerprint, {}, "", 0, held_out, 0, Bounds.of(settings), graph.vocabulary)
    manifest = Manifest(tuple(relations), *made_from, method, settings)
    return Plan.of(manifest, folds, graph, walker_of(graph))


def trained(trainer, plan):
    """The folder of a default model, with no database."""
    with trainer.workspace.scratch() as folder:
        return trainer.from_dataset(export(plan, NO_FACTS, folder), plan.graph, plan.walker)


def ids(*names):
    return np.array(names, object)


def records(source, kind=FACTS):
    """What a source gives, as rows for each kind."""
    found = defaultdict(list)
    for given, table in formats.read(source, kind):
        rows = checked(table, given, source, Schema()).select(given.columns).to_pylist()
        found[given] += [tuple(row.values()) for row in rows]
    return found


def random_facts(entities, relations, count, seed=0):
    pick = random.Random(seed).randrange
    drawn = (
        (f"e{pick(entities)}", f"r{pick(relations)}", f"e{pick(entities)}") for _ in range(count)
    )
    return sorted(set(drawn))


class World:
    """People are citizens of the country of their birthplace. A tenth of that is held out."""

    def __init__(self, people=300, prefix=""):
        pick = random.Random(1).randrange
        self.known = [(f"{prefix}city{i}", "in", f"{prefix}country{i % 10}") for i in range(40)]
        self.held_out = []
        for i in range(people):
            person, city = f"{prefix}p{i}", pick(40)
            self.known += [(person, "born in", f"{prefix}city{city}")]
            self.known += [(person, "likes", f"{prefix}food{pick(15)}")]
            citizen = (person, "citizen of", f"{prefix}country{city % 10}")
            (self.known if i % 10 else self.held_out).append(citizen)
        self.pairs = [(*fact, 1) for fact in self.held_out] + [
            (person, name, f"{prefix}country{(int(country[-1]) + shift) % 10}", 0)
            for person, name, country in self.held_out
            for shift in (1, 2)
        ]
        self.names = [(f"{prefix}p{i}", f"Person {i}") for i in range(people)]
