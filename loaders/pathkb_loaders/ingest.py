"""Loading: read and check all the input, and only then write it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import pyarrow as pa

from pathkb_cypher.errors import PathkbError
from pathkb_cypher.progress import log, track
from pathkb_cypher.session import Session
from pathkb_loaders import formats, writers
from pathkb_loaders.bad_lines import write_bad_lines
from pathkb_loaders.readers.sentences import UNLINKED
from pathkb_loaders.records import (
    BATCH_ROWS,
    EXTRACTIONS,
    NAMES,
    Batch,
    Kind,
    checked,
)
from pathkb_loaders.resolve import Resolver
from pathkb_loaders.source import Source
from pathkb_loaders.staging import Staging, staging
from pathkb_loaders.summary import LoadSummary

MAX_RELATIONS = 30_000  # Neo4j holds 65,536 types, never frees one, and slows with their square
LARGE = 500_000  # edges, from which the importer repays the restart of the server

Inputs = Sequence[tuple[Kind, Source]]


def load(
    inputs: Inputs, session: Session, scratch: Path, bad_lines: Path, dry_run: bool, remove: bool
) -> LoadSummary:
    """Unless keys or names must be looked up, the server is not needed until the input is good."""
    with staging(scratch) as staged:
        for file, kind, records in checked_records(inputs, session, create=not remove):
            staged.add(file, kind, records)
        staged.merge(_stored_names(session))
        summary = _summary(staged, [source for _, source in inputs], bad_lines)
        if remove and summary.mentions:
            raise PathkbError("--remove retracts facts, and this input has text.")
        _check_relations(staged.relations())
        if remove and not dry_run:
            writers.remove_facts(staged, summary, session.writable_graph())
        elif not dry_run:
            _write(staged, summary, session, scratch)
    return summary


def checked_records(inputs: Inputs, session: Session, create: bool) -> Iterator[tuple[int, *Batch]]:
    schema = session.schema
    resolver = Resolver(session.graph(), create) if schema.mapped else None
    for file, (wanted, source) in enumerate(inputs):
        batches = track(
            formats.read(source, wanted), f"Checking {source}", size=lambda b: len(b[1])
        )
        for kind, records in batches:
            if wanted is NAMES and kind is not NAMES:
                continue
            records = checked(records, kind, source, schema)
            if resolver and kind is not EXTRACTIONS:
                records = resolver.resolve(records, kind, source)
            yield file, kind, records


def _stored_names(session: Session) -> Iterator[pa.Table]:
    rows = session.graph().stream("all_names")
    while batch := [row.data() for row in islice(rows, BATCH_ROWS)]:
        yield pa.Table.from_pylist(batch)


def _summary(staged: Staging, sources: Sequence[Source], bad_lines: Path) -> LoadSummary:
    left_out = sum((source.left_out for source in sources), Counter[str]())
    summary = LoadSummary(
        entities=staged.count("merged_entities"),
        relations=len(staged.relations()),
        facts=staged.count("merged_facts"),
        duplicate_facts=staged.count("facts") - staged.count("merged_facts"),
        mentions=staged.count("mention_edges"),
        unlinked_mentions=staged.count("unlinked") + left_out.pop(UNLINKED, 0),
        names=staged.count("merged_names"),
        left_out=dict(left_out),
        bad_lines=sum(len(source.bad) for source in sources),
    )
    if first := next((source for source in sources if source.bad), None):
        error = first.error(*min(first.bad.items()))
        if not (summary.entities or summary.names or summary.mentions):
            raise PathkbError(f"No line is good. {error}")
        log.warning("Skipping %d bad lines. The first: %s", summary.bad_lines, error)
        write_bad_lines(sources, bad_lines)
        summary.bad_lines_file = bad_lines
    return summary


def _write(staged: Staging, summary: LoadSummary, session: Session, scratch: Path) -> None:
    db, relations = session.writable_graph(), staged.relations()
    _check_relations(relations | set(db.read("relation_types")["types"]))
    if db.schema.mapped and (unlisted := relations - {r.type for r in db.schema.relations}):
        log.warning("pathkb ignores %s until pathkb.toml lists it.", ", ".join(sorted(unlisted)))
    if summary.facts + summary.mentions >= LARGE and session.import_offline(
        staged.write_csv, scratch
    ):
        summary.method = "importer"
        summary.new_entities, summary.new_facts = summary.entities, summary.facts
        summary.new_mentions, summary.new_names = summary.mentions, staged.matched_names()
        summary.unmatched_names = summary.names - summary.new_names
    else:
        writers.write_batches(staged, summary, db)


def _check_relations(relations: set[str]) -> None:
    if len(relations) > MAX_RELATIONS:
        raise PathkbError(
            f"The graph would have {len(relations):,} relations, over the limit of "
            f"{MAX_RELATIONS:,}. If they are phrases, load the file with --text."
        )
