"""The whole graph for a bulk command, read from Neo4j unless the workspace has it."""

from pathkb.graph.coded import Graph
from pathkb.graph.copy import copy_graph
from pathkb.graph.hubs import save_hubs, tabulate_hubs
from pathkb.workspace import Workspace
from pathkb_cypher.database import Database


def read_graph(workspace: Workspace, db: Database) -> Graph:
    """The local server's is kept until its next transaction. Another server may be restored from
    a backup, and then count the same transactions again."""
    before = db.last_transaction()

    def read() -> Graph:
        graph = copy_graph(db, workspace.root)
        hubs = tabulate_hubs(db, graph)
        if len(hubs) and db.last_transaction() == before:  # else its counts may be of another graph
            save_hubs(hubs, workspace.hubs_file(db.schema))
        return graph

    workspace.create()
    if not db.is_local:
        return read()
    state = (sorted(before), db.schema)
    with workspace.stage("graph", state, lambda folder: read().save(folder), keep=True) as folder:
        return Graph.open(folder, workspace.root)
