"""networkx graphs."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from pathkb_cypher.errors import PathkbError

RELATION = ("relation", "predicate", "type", "label")
NAME = ("name", "label")


def network_tables(graph: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The facts and the names. An undirected edge is a fact in both directions."""
    directed = graph.to_directed(as_view=True)
    edges = directed.edges(keys=True, data=True) if graph.is_multigraph() else directed.edges.data()
    facts = []
    for head, tail, *key, data in edges:
        relation = _first(data, RELATION) or next((k for k in key if isinstance(k, str)), None)
        if relation is None:
            raise PathkbError(
                f"The edge from {head} to {tail} has no relation. Give it a `relation` attribute."
            )
        facts.append((str(head), relation, str(tail)))
    names = [(str(node), name) for node, data in graph.nodes.data() if (name := _first(data, NAME))]
    return (
        pd.DataFrame(facts, columns=["head", "relation", "tail"]),
        pd.DataFrame(names, columns=["id", "name"]),
    )


def _first(data: Mapping[str, object], keys: tuple[str, ...]) -> str | None:
    return next((str(data[key]) for key in keys if data.get(key) is not None), None)
