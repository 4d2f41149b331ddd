"""The `db` commands, which manage the local server. Imports are late, to keep `--help` quick."""

from typing import TYPE_CHECKING

import typer

from pathkb.cli import text
from pathkb.cli.options import Json
from pathkb.cli.text import show_result
from pathkb_cypher.progress import log

if TYPE_CHECKING:
    from pathkb_cypher.local.server import LocalServer

app = typer.Typer(help="Start, inspect or stop the local Neo4j.")


@app.command()
def start(json: Json = False) -> None:
    """Start the local Neo4j, and keep it up until `db stop`."""
    _server(create=True).start()
    status(json)


@app.command()
def status(json: Json = False) -> None:
    """Say whether the local Neo4j runs, and how to connect."""
    state = _server().status()
    show_result(
        json, state, text.fields(state) if state["running"] else ["The local Neo4j is not running."]
    )


@app.command()
def stop(json: Json = False) -> None:
    """Stop the local Neo4j."""
    _server().stop()
    if _server().status()["running"]:
        log.warning("Another command is using the server. It stops when that one ends.")
    status(json)


def _server(create: bool = False) -> "LocalServer":
    from pathkb.workspace import Workspace
    from pathkb_cypher.local.server import LocalServer

    workspace = Workspace()
    return workspace.local_server() if create else LocalServer(workspace.server)
