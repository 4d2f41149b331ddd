"""The commands for looking at inferred edges, judging them, and taking them back."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import pathkb
from pathkb import defaults
from pathkb.cli import summaries, text
from pathkb.cli.options import EnvFile, Json, Relations, Yes
from pathkb.cli.text import show_result

app = typer.Typer()

Entity = Annotated[str | None, Option(help="Only edges with this id or name at either end.")]
Least = Annotated[float, Option("--min-confidence", help="Only edges from this confidence up.")]
Run = Annotated[str | None, Option(help="Only this run's edges.")]
Top = Annotated[int | None, Option(help="Only so many, the most confident.")]
Triple = Annotated[
    list[str], Argument(metavar="HEAD RELATION TAIL | FILE", help="A triple, or a reviewed file.")
]
Why = Annotated[str | None, Option(help="The reason, for the record. A file's own goes first.")]


@app.command()
def inferred(
    relations: Relations = None,
    entity: Entity = None,
    least: Least = 0,
    run: Run = None,
    top: Top = None,
    env_file: EnvFile = None,
    json: Json = False,
) -> None:
    """List the inferred edges in the graph, the most confident first."""
    with pathkb.KnowledgeBase(env_file=env_file) as kb:
        edges = kb.inferred(relations or (), entity=entity, min_confidence=least, run=run, top=top)
    rows = summaries.records(edges)
    show_result(json, rows, text.edges(rows) or ["No inferred edges."])


@app.command()
def report(
    out: Annotated[Path, Option(help="The HTML file to write.")] = Path(defaults.REPORT),
    relations: Relations = None,
    entity: Entity = None,
    least: Least = 0,
    run: Run = None,
    top: Top = None,
    env_file: EnvFile = None,
    json: Json = False,
) -> None:
    """Write a page of the inferred edges, their evidence and their reliability."""
    with pathkb.KnowledgeBase(env_file=env_file) as kb:
        edges = kb.report(
            out, relations or (), entity=entity, min_confidence=least, run=run, top=top
        )
    lines = [f"Wrote {out}, on {text.counted(edges, 'edge')}. Open it in a browser."]
    show_result(json, {"out": out, "edges": edges}, lines)


@app.command()
def export(
    out: Annotated[Path, Option(help="A .csv, .parquet, .nt or .graphml file.")],
    relations: Relations = None,
    entity: Entity = None,
    least: Least = 0,
    run: Run = None,
    top: Top = None,
    env_file: EnvFile = None,
    json: Json = False,
) -> None:
    """Write the inferred edges to a file."""
    with pathkb.KnowledgeBase(env_file=env_file) as kb:
        edges = kb.export(
            out, relations or (), entity=entity, min_confidence=least, run=run, top=top
        )
    lines = [f"Wrote {text.counted(edges, 'edge')} to {out}."]
    show_result(json, {"out": out, "edges": edges}, lines)


@app.command()
def accept(
    triple: Triple, why: Why = None, env_file: EnvFile = None, yes: Yes = False, json: Json = False
) -> None:
    """Make a fact of a triple, or of those that a file marks."""
    with pathkb.KnowledgeBase(env_file=env_file, yes=yes) as kb:
        terms, file = _triple_or_file(triple)
        counts = kb.accept(*terms, file=file, why=why)
    show_result(json, counts, summaries.judged("accepted", counts))


@app.command()
def reject(
    triple: Triple, why: Why = None, env_file: EnvFile = None, yes: Yes = False, json: Json = False
) -> None:
    """Never propose a triple again, or those that a file marks."""
    with pathkb.KnowledgeBase(env_file=env_file, yes=yes) as kb:
        terms, file = _triple_or_file(triple)
        counts = kb.reject(*terms, file=file, why=why)
    show_result(json, counts, summaries.judged("rejected", counts))


@app.command()
def revoke(triple: Triple, env_file: EnvFile = None, yes: Yes = False, json: Json = False) -> None:
    """Take back the verdict on a triple, or on those of a file."""
    with pathkb.KnowledgeBase(env_file=env_file, yes=yes) as kb:
        terms, file = _triple_or_file(triple)
        counts = kb.revoke(*terms, file=file)
    revoked, restored = (
        text.counted(counts["revoked"], "verdict"),
        text.counted(counts["restored"], "proposal"),
    )
    show_result(json, counts, [f"Revoked {revoked}, and restored {restored}."])


@app.command()
def verdicts(env_file: EnvFile = None, json: Json = False) -> None:
    """List what was accepted and rejected, when and why."""
    with pathkb.KnowledgeBase(env_file=env_file) as kb:
        rows = summaries.records(kb.verdicts())
    show_result(json, rows, summaries.verdicts(rows))


@app.command()
def runs(env_file: EnvFile = None, json: Json = False) -> None:
    """List the completion runs, the newest first."""
    with pathkb.KnowledgeBase(env_file=env_file) as kb:
        rows = summaries.records(kb.runs())
    show_result(json, rows, summaries.runs(rows))


@app.command()
def undo(env_file: EnvFile = None, yes: Yes = False, json: Json = False) -> None:
    """Take back the newest run that still stands."""
    with pathkb.KnowledgeBase(env_file=env_file, yes=yes) as kb:
        done = kb.undo()
    removed, restored = text.counted(done["removed"], "edge"), done["restored"]
    show_result(json, done, [f"Undid {done['run']}: removed {removed}, and restored {restored:,}."])


def _triple_or_file(words: list[str]) -> tuple[list[str], str | None]:
    return ([], words[0]) if len(words) == 1 else (words, None)
