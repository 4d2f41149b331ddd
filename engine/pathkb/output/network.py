"""An edge and its evidence, as a networkx graph."""

from collections.abc import Mapping
from typing import Any

import networkx as nx

from pathkb.graph.routes import hops


def evidence_graph(edge: Mapping[str, Any], names: Mapping[str, str]) -> "nx.MultiDiGraph[str]":
    graph: nx.MultiDiGraph[str] = nx.MultiDiGraph(evidence=list(edge["evidence"]))
    for head, name, is_phrase, tail in hops(edge["via"], edge["steps"]):
        graph.add_edge(head, tail, relation=name, kind="mention" if is_phrase else "fact")
    inferred = {key: edge[key] for key in ("relation", "confidence")}
    graph.add_edge(edge["head"], edge["tail"], **inferred, kind="inferred")
    nx.set_node_attributes(graph, {id: names.get(id, id) for id in graph}, "name")
    return graph
