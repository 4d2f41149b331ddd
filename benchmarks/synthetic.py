"""A synthetic graph in the shape of Neelakantan, Roth and McCallum's (2015), at any scale.

python benchmarks/synthetic.py FOLDER [--scale 0.1] [--seed 0]

Entities fall into kinds. Each relation and phrase leads from some kinds into one, where a few
entities draw most edges. Those edges are noise. Each of 46 relations follows a planted rule of two
or three steps, and some of its facts are left out: they are in missing.parquet.
"""

import argparse
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa

ENTITIES, FACTS, MENTIONS, HUB = 18_000_000, 40_000_000, 12_000_000, 1_000_000
RELATIONS, PHRASES, PLANTED, KINDS = 2_100, 23_900, 46, 300
WORDINGS = 3  # phrases that can stand for a rule's first step
# Shares of the entities that have a rule's first step:
IN_TEXT = 0.3  # only a phrase states it
UNSTATED = 0.05  # nothing states it
EXCEPTIONS = 0.05  # the answer is not the rule's
UNANSWERED = 0.02  # there is no answer
HIDDEN = 0.2  # of the answers are left out

Edges = tuple[np.ndarray, int, np.ndarray]  # heads, a relation's or phrase's number, tails


class World:
    def __init__(self, scale: float, seed: int) -> None:
        self.random, self.scale = np.random.default_rng(seed), scale
        self.kind = max(20, round(ENTITIES * scale / KINDS))  # entities of each
        self.entities = KINDS * self.kind
        self.facts: list[Edges] = []
        self.mentions: list[Edges] = []
        self.missing: list[Edges] = []
        self._unused = iter(range(PLANTED, RELATIONS))
        for relation in range(PLANTED):
            self._plant(relation)
        self.mentions += self._noise(
            MENTIONS, self.mentions, range(PLANTED * WORDINGS, PHRASES), 10
        )
        self._fill()

    def _draw(self, kind: int, count: int, skew: float) -> np.ndarray:
        """The first entity of a kind draws the share kind^(-1 / skew)."""
        return kind * self.kind + (self.kind * self.random.random(count) ** skew).astype(np.int32)

    def _plant(self, relation: int) -> None:
        random = self.random
        first, *kinds = 1 + random.choice(KINDS - 1, 3 + relation % 2, replace=False)
        if relation % 4 == 0:
            kinds[-1] = 0  # that of the largest hub
        holders = round(self.kind * np.geomspace(0.08, 0.9, PLANTED)[relation])
        heads = first * self.kind + random.choice(self.kind, holders, replace=False)
        ends = self._draw(kinds[0], holders, 2)
        stated = random.random(holders)
        as_fact, wording = stated >= IN_TEXT + UNSTATED, stated * WORDINGS // IN_TEXT
        self.facts.append((heads[as_fact], next(self._unused), ends[as_fact]))
        for number in range(WORDINGS):
            rows = wording == number
            self.mentions.append((heads[rows], relation * WORDINGS + number, ends[rows]))
        for kind in kinds[1:]:
            middles, place = np.unique(ends, return_inverse=True)
            onward = self._draw(kind, len(middles), 3)
            head, tail = (onward, middles) if relation % 3 == 0 else (middles, onward)
            self.facts.append((head, next(self._unused), tail))
            ends = onward[place]
        ends = np.where(random.random(holders) < EXCEPTIONS, random.permutation(ends), ends)
        answered, hidden = random.random(holders) >= UNANSWERED, random.random(holders) < HIDDEN
        for edges, rows in ((self.facts, answered & ~hidden), (self.missing, answered & hidden)):
            edges.append((heads[rows], relation, ends[rows]))

    def _noise(self, total: int, planted: list[Edges], names: range, flat: int) -> list[Edges]:
        """Their sizes follow Zipf's law, which `flat` shifts."""
        share = 1 / (flat + np.arange(len(names)))
        left = total * self.scale - sum(len(heads) for heads, _, _ in planted)
        edges = []
        for name, size in zip(names, np.ceil(left * share / share.sum()).astype(int), strict=True):
            first, kind = self.random.integers(KINDS, size=2)
            heads = first * self.kind + self.random.integers(max(self.kind, 2 * size), size=size)
            skew = self.random.choice([1, 2, 3, 4, 6])
            edges.append((heads % self.entities, name, self._draw(kind, size, skew)))
        return edges

    def _fill(self) -> None:
        """The largest relation has the largest hub, and gives each lone entity an edge."""
        names = range(next(self._unused), RELATIONS)
        (heads, name, _), *others = self._noise(FACTS, self.facts, names, 1)
        lone = np.ones(self.entities, bool)
        for one, _, other in (*self.facts, *self.mentions, *others):
            lone[one] = lone[other] = False
        heads = np.argsort(self.random.random(self.entities) - lone)[: len(heads)]
        skew = np.log(self.kind) / np.log(len(heads) / (HUB * self.scale))
        self.facts += [(heads, name, self._draw(0, len(heads), skew)), *others]


def relation_name(number: int) -> str:
    return f"/synthetic/relation_{number}"


def write_world(folder: Path, scale: float, seed: int) -> None:
    world = World(scale, seed)
    folder.mkdir(parents=True, exist_ok=True)
    sql = duckdb.connect()
    sql.execute("SET enable_progress_bar = false")
    # Ids say nothing of kinds, as Freebase's do not: the factor scatters them one to one.
    sql.execute("CREATE MACRO id(n) AS '/m/0' || to_base(n::BIGINT * 48271 % 2147483647, 32)")
    relation = f"'{relation_name(0)[:-1]}' || name AS relation"
    phrase = "'w' || name % 200 || ' v' || name // 200 AS phrase"
    for edges, name, file in (
        (world.facts, relation, "facts.tsv"),
        (world.mentions, phrase, "text.tsv"),
        (world.missing, relation, "missing.parquet"),
    ):
        sql.register("edges", _table(edges))
        rows = f"SELECT id(head) AS head, {name}, id(tail) AS tail FROM edges"
        _write(sql.sql(rows), folder / file)
    names = f"SELECT id(n) AS id, 'Entity ' || n AS name FROM range({world.entities}) AS t(n)"
    _write(sql.sql(names), folder / "names.tsv")


def _table(edges: list[Edges]) -> pa.Table:
    head, tail = (np.concatenate([part[end] for part in edges], dtype=np.int32) for end in (0, 2))
    name = np.repeat([part[1] for part in edges], [len(part[0]) for part in edges])
    return pa.table({"head": head, "name": name, "tail": tail})


def _write(rows: duckdb.DuckDBPyRelation, file: Path) -> None:
    if file.suffix == ".parquet":
        rows.write_parquet(str(file))
    else:
        rows.write_csv(str(file), sep="\t", header=True)


def write_facts(path, count):
    """For timing the loaders: ten facts an entity, in 200 relations, with skewed tails."""
    entities = count // 10
    duckdb.sql(f"""
        SELECT '/m/' || hash(i, 1) % {entities}, '/domain/type/relation_' || hash(i, 2) % 200,
               '/m/' || floor({entities} * (hash(i, 3) / 2 ** 64) ** 2)::BIGINT
        FROM range({count}) AS facts(i)""").write_csv(str(path), sep="\t", header=False)
    return path


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--seed", type=int, default=0)
    write_world(**vars(parser.parse_args()))
