"""What the commands say about their results."""

from typing import TYPE_CHECKING, Any

from pathkb.cli import text

if TYPE_CHECKING:
    import pandas as pd

    from pathkb import Completion, LoadSummary
    from pathkb.demo.run import Outcome


def records(frame: "pd.DataFrame") -> list[dict[Any, Any]]:
    return frame.to_dict("records")


def loaded(summary: "LoadSummary") -> list[str]:
    s = summary
    lines = {
        "entities": f"{s.entities:,} ({s.new_entities:,} new)",
        "facts": f"{s.facts:,} in {s.relations:,} relations ({s.new_facts:,} new; "
        f"{s.duplicate_facts:,} duplicate lines)",
        "mentions": f"{s.mentions:,} ({s.new_mentions:,} new)",
        "names": f"{s.names:,} ({s.new_names:,} new; "
        f"{s.unmatched_names:,} left out, as the graph lacks their ids)",
    }
    return text.fields({k: line for k, line in lines.items() if getattr(s, k)}) or ["No records."]


def completed(result: "Completion", threshold: float) -> list[str]:
    best, count = text.edges(records(result.best)), len(result.edges)
    if not count:
        nothing = f"No candidate reached a confidence of {threshold}, so no edge was written."
        return [nothing, *(["The best candidates:", "", *best] if best else [])]
    best = text.edges(records(result.edges.head()))
    edges = f"{count:,} edge{'s' * (count > 1)} with a confidence of at least {threshold}"
    if result.run is None:
        return [f"Dry run: would write {edges}. The best:", "", *best]
    cypher = (
        f"MATCH (a)-[r:INFERRED {{run: '{result.run}'}}]->(b) "
        "RETURN coalesce(a.name, a.id) AS head, "
        "r.relation, coalesce(b.name, b.id) AS tail, r.confidence, r.evidence "
        "ORDER BY r.confidence DESC"
    )
    return [
        f"Wrote {edges}. The best:",
        "",
        *best,
        "",
        "To list them all:",
        f'  pathkb query "{cypher}"',
    ]


def demonstrated(outcome: "Outcome") -> list[str]:
    found = outcome.edges.assign(
        note=outcome.edges["right"].map({True: "(right)", False: "(wrong)"})
    )
    examples = found.groupby("relation").head(2)
    right, written = int(found["right"].sum()), len(found)
    by_relation = records(outcome.by_relation)
    return [
        f"Of {outcome.facts:,} facts from GeoNames (CC BY 4.0), {outcome.hidden:,} were hidden.",
        "pathkb completed the rest. Its best edges for each relation, with their confidence:",
        "",
        *text.edges(records(examples), reasons=2),
        "",
        *text.table(outcome.by_relation.columns.tolist(), by_relation),
        "",
        f"It wrote {written:,} edges, and {right:,} of them are hidden facts: "
        f"{right / max(written, 1):.0%} right, where it expected {found['confidence'].mean():.0%}.",
        "Next, on your own data: pathkb load facts.tsv && pathkb complete",
    ]
