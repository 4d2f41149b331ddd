"""The commands and their options. Imports are late, to keep `--help` quick."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Unpack

import typer
from typer import Argument, Option

import pathkb
from pathkb import defaults
from pathkb.cli import review, server, summaries, text
from pathkb.cli.options import (
    Device,
    DryRun,
    EnvFile,
    Json,
    Method,
    Methods,
    Missing,
    Model,
    Relations,
    Scheduler,
    Seed,
    Valid,
    Walker,
    Yes,
    with_settings,
)
from pathkb.cli.text import show_result
from pathkb.settings import Settings
from pathkb_cypher.progress import log

app = typer.Typer(
    help="Complete a knowledge base in Neo4j, with a confidence and a reason for every edge.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.command()
def demo(seed: Seed = None, json: Json = False) -> None:
    """Run the whole flow on a packaged sample, in a workspace of its own."""
    from pathkb.demo.run import run_demo

    outcome = run_demo(seed or 0)
    counts = {"written": len(outcome.edges), "right": int(outcome.edges["right"].sum())}
    edges = summaries.records(outcome.edges)
    value = {"facts": outcome.facts, "hidden": outcome.hidden, **counts, "edges": edges}
    show_result(json, value, summaries.demonstrated(outcome))


@app.command()
def load(
    files: Annotated[
        list[str] | None, Argument(help="Facts: files, folders, or - for stdin.")
    ] = None,
    text: Annotated[list[str] | None, Option(help="Textual triples or linked text.")] = None,
    names: Annotated[list[str] | None, Option(help="Names: id, name.")] = None,
    format: Annotated[
        str | None,
        Option(
            help="tsv, csv, parquet, freebase, ntriples, turtle, sentences, reverb or facc1. "
            "Default: by name and first lines."
        ),
    ] = None,
    encoding: Annotated[str, Option(help="Of all the files.")] = "utf-8",
    language: Annotated[str, Option(help="Of the names to take from RDF.")] = "en",
    skip_bad: Annotated[bool, Option("--skip-bad", help="Set bad lines aside, and go on.")] = False,
    dry_run: DryRun = False,
    remove: Annotated[list[str] | None, Option(help="Facts to retract. Repeatable.")] = None,
    env_file: EnvFile = None,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Load facts, text and names. --text and --names repeat."""
    if remove and (files or text or names):
        raise pathkb.PathkbError("--remove takes only its own file. Load in a separate command.")
    with pathkb.KnowledgeBase(env_file=env_file, yes=yes) as kb:
        summary = kb.load(
            remove or files or (),
            text=text or (),
            names=names or (),
            format=format,
            encoding=encoding,
            language=language,
            skip_bad=skip_bad,
            dry_run=dry_run,
            remove=bool(remove),
        )
    show_result(json, asdict(summary), summaries.loaded(summary))


@app.command()
def init(env_file: EnvFile = None, json: Json = False) -> None:
    """Propose a pathkb.toml for a graph that is already in Neo4j."""
    with pathkb.KnowledgeBase(env_file=env_file) as kb:
        schema = kb.init()
    written = Path("pathkb.toml").read_text(encoding="utf-8").splitlines()
    log.info("Wrote pathkb.toml, which every command in this folder now follows.")
    show_result(json, asdict(schema), written)


@app.command()
def stats(env_file: EnvFile = None, json: Json = False) -> None:
    """Count entities, relations, facts, mentions and inferred edges."""
    with pathkb.KnowledgeBase(env_file=env_file) as kb:
        counts = kb.stats()
    show_result(json, counts, text.fields({name: f"{count:,}" for name, count in counts.items()}))


@app.command()
@with_settings
def complete(
    relations: Relations = None,
    head: Annotated[
        list[str] | None, Option(help="Only this head, by id or name. Repeatable.")
    ] = None,
    tail: Annotated[
        list[str] | None, Option(help="Only this tail, by id or name. Repeatable.")
    ] = None,
    head_file: Annotated[Path | None, Option(help="Heads, one on each line.")] = None,
    tail_file: Annotated[Path | None, Option(help="Tails, one on each line.")] = None,
    top: Annotated[
        int | None, Option(help="Each entity's best so many, whatever their confidence.")
    ] = None,
    exclude_relation: Annotated[
        list[str] | None, Option(help="Keep it out of the walks. Repeatable.")
    ] = None,
    min_confidence: Annotated[
        float | None, Option(help=f"Write no edge below this. Default: {defaults.MIN_CONFIDENCE}.")
    ] = None,
    out: Annotated[
        Path | None, Option(help="Write to this .csv, .parquet, .nt or .graphml file instead.")
    ] = None,
    missing: Missing = None,
    dry_run: DryRun = False,
    method: Method = None,
    model: Model = None,
    walker: Walker = "auto",
    device: Device = "auto",
    seed: Seed = None,
    scheduler: Scheduler = None,
    env_file: EnvFile = None,
    yes: Yes = False,
    json: Json = False,
    **settings: Unpack[Settings],
) -> None:
    """Train if needed, infer missing facts, and write them back."""
    with pathkb.KnowledgeBase(scheduler=scheduler, env_file=env_file, yes=yes) as kb:
        result = kb.complete(
            relations or (),
            head=head or (),
            tail=tail or (),
            head_file=head_file,
            tail_file=tail_file,
            top=top,
            exclude_relations=exclude_relation or (),
            out=out,
            min_confidence=min_confidence,
            missing=missing,
            dry_run=dry_run,
            method=method,
            model=model,
            walker=walker,
            device=device,
            seed=seed,
            **settings,
        )
    keys = ("run", "written", "walker", "model", "passed", "retired", "out")
    tables = ("relations", "best", *["edges"] * (json and dry_run and not out))
    value = {key: getattr(result, key) for key in keys}
    value |= {key: summaries.records(getattr(result, key)) for key in tables}
    show_result(json, value, summaries.completed(result, defaults.threshold(min_confidence, top)))


@app.command()
def predict(
    relation: Annotated[str, Option(help="The relation to ask about.")],
    head: Annotated[str | None, Option(help="An id or name: ask for its tails.")] = None,
    tail: Annotated[str | None, Option(help="An id or name: ask for its heads.")] = None,
    top: Annotated[int, Option(help="How many answers.")] = defaults.TOP,
    missing: Missing = None,
    method: Method = None,
    model: Model = None,
    walker: Walker = "auto",
    device: Device = "auto",
    seed: Seed = None,
    env_file: EnvFile = None,
    json: Json = False,
) -> None:
    """Rank the answers that are not yet facts, for one entity."""
    with pathkb.KnowledgeBase(env_file=env_file) as kb:
        answers = kb.predict(
            relation=relation,
            head=head,
            tail=tail,
            top=top,
            missing=missing,
            method=method,
            model=model,
            walker=walker,
            device=device,
            seed=seed,
        )
    rows = summaries.records(answers)
    show_result(json, rows, text.edges(rows) or ["There is no answer that is not yet a fact."])


@app.command()
def score(
    file: Annotated[str, Argument(help="Triples, by id or name; - for stdin.")],
    missing: Missing = None,
    method: Method = None,
    model: Model = None,
    walker: Walker = "auto",
    device: Device = "auto",
    seed: Seed = None,
    env_file: EnvFile = None,
    json: Json = False,
) -> None:
    """Give a score and a confidence to each triple of a file."""
    with pathkb.KnowledgeBase(env_file=env_file) as kb:
        rows = summaries.records(
            kb.score(
                file,
                missing=missing,
                method=method,
                model=model,
                walker=walker,
                device=device,
                seed=seed,
            )
        )
    show_result(json, rows, summaries.scored(rows))


@app.command()
def explain(
    head: Annotated[str, Argument(help="An id or name.")],
    relation: str,
    tail: Annotated[str, Argument(help="An id or name.")],
    missing: Missing = None,
    method: Method = None,
    model: Model = None,
    walker: Walker = "auto",
    device: Device = "auto",
    seed: Seed = None,
    env_file: EnvFile = None,
    json: Json = False,
) -> None:
    """Say what speaks for any triple, with the Cypher that draws it."""
    with pathkb.KnowledgeBase(env_file=env_file) as kb:
        found = kb.explain(
            head,
            relation,
            tail,
            missing=missing,
            method=method,
            model=model,
            walker=walker,
            device=device,
            seed=seed,
        )
    show_result(json, found, summaries.explained(found))


@app.command()
def rules(
    relation: Annotated[str, Argument(help="The relation to explain.")],
    top: Annotated[int, Option(help="How many seen, and how many unseen.")] = defaults.TOP,
    method: Method = None,
    model: Model = None,
    walker: Walker = "auto",
    device: Device = "auto",
    seed: Seed = None,
    env_file: EnvFile = None,
    json: Json = False,
) -> None:
    """List a relation's most predictive paths."""
    with pathkb.KnowledgeBase(env_file=env_file) as kb:
        found = kb.rules(
            relation, top=top, method=method, model=model, walker=walker, device=device, seed=seed
        )
    rows = summaries.records(found)
    show_result(json, rows, summaries.ruled(rows))


@app.command()
@with_settings
def paths(
    out: Annotated[Path, Option(help="The folder to write.")],
    relations: Relations = None,
    valid: Valid = None,
    walker: Walker = "auto",
    seed: Seed = None,
    scheduler: Scheduler = None,
    env_file: EnvFile = None,
    json: Json = False,
    **settings: Unpack[Settings],
) -> None:
    """Export training paths to Parquet."""
    with pathkb.KnowledgeBase(scheduler=scheduler, env_file=env_file) as kb:
        summary = kb.paths(out, relations or (), valid=valid, walker=walker, seed=seed, **settings)
    show_result(json, summary, text.fields(summary))


@app.command()
@with_settings
def train(
    paths: Annotated[
        Path | None, Option(help="An export, or the path-RNN authors' files. Needs no database.")
    ] = None,
    pairs: Annotated[Path | None, Option(help="Pairs labelled 1 or 0, to learn from.")] = None,
    relations: Relations = None,
    method: Method = None,
    valid: Valid = None,
    walker: Walker = "auto",
    device: Device = "auto",
    seed: Seed = None,
    scheduler: Scheduler = None,
    env_file: EnvFile = None,
    json: Json = False,
    **settings: Unpack[Settings],
) -> None:
    """Train a model, and keep it in the workspace."""
    with pathkb.KnowledgeBase(scheduler=scheduler, env_file=env_file) as kb:
        folder = kb.train(
            relations or (),
            method=method,
            paths=paths,
            pairs=pairs,
            valid=valid,
            walker=walker,
            device=device,
            seed=seed,
            **settings,
        )
    show_result(json, {"model": folder}, [f"The model is in {folder}"])


@app.command()
@with_settings
def evaluate(
    test: Annotated[Path | None, Option(help="Facts to rank among all entities.")] = None,
    pairs: Annotated[Path | None, Option(help="Pairs labelled 1 or 0, for MAP.")] = None,
    paths: Annotated[Path | None, Option(help="The path-RNN authors' files, for MAP.")] = None,
    relations: Relations = None,
    methods: Methods = None,
    valid: Valid = None,
    train_pairs: Annotated[Path | None, Option(help="Labelled pairs to learn from.")] = None,
    model: Model = None,
    walker: Walker = "auto",
    device: Device = "auto",
    seed: Seed = None,
    scheduler: Scheduler = None,
    env_file: EnvFile = None,
    json: Json = False,
    **settings: Unpack[Settings],
) -> None:
    """Measure accuracy. With no test file, it holds facts out itself."""
    with pathkb.KnowledgeBase(scheduler=scheduler, env_file=env_file) as kb:
        figures = kb.evaluate(
            test,
            pairs=pairs,
            paths=paths,
            relations=relations or (),
            method=methods or (),
            valid=valid,
            train_pairs=train_pairs,
            model=model,
            walker=walker,
            device=device,
            seed=seed,
            **settings,
        )
    show_result(json, figures, summaries.evaluated(figures))


@app.command()
def query(
    cypher: Annotated[str, Argument(help="The query.")],
    write: Annotated[bool, Option("--write", help="Let it change the database.")] = False,
    env_file: EnvFile = None,
    json: Json = False,
) -> None:
    """Run a Cypher query, read-only unless --write."""
    with pathkb.KnowledgeBase(env_file=env_file) as kb:
        frame = kb.query(cypher, write=write)
    rows = summaries.records(frame)
    show_result(json, rows, text.table(frame.columns.tolist(), rows) if rows else ["No rows."])


app.add_typer(review.app)
app.add_typer(server.app, name="db")
