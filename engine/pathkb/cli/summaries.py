"""What the commands say about their results."""

import re
import shlex
from typing import TYPE_CHECKING, Any

from pathkb.cli import text

if TYPE_CHECKING:
    import pandas as pd

    from pathkb import Completion, LoadSummary
    from pathkb.demo.run import Outcome

FEW_EDGES = 50  # a dry run shows up to so many in full


def records(frame: "pd.DataFrame") -> list[dict[Any, Any]]:
    return frame.to_dict("records")


def loaded(summary: "LoadSummary") -> list[str]:
    s = summary

    def line(count: int, new: int, others: dict[str, int]) -> str:
        notes = [f"{new:,} new"] * (s.method in ("batches", "importer"))
        notes += [f"{number:,} {what}" for what, number in others.items() if number]
        return (
            f"{count:,}" + f" ({'; '.join(notes)})" * bool(notes)
            if count or any(others.values())
            else ""
        )

    absent = (s.facts - s.removed_facts) * (s.method == "removal")
    facts = {
        "removed": s.removed_facts,
        "not in the graph": max(0, absent),
        "repeated": s.duplicate_facts,
    }
    lines = {
        "entities": line(s.entities, s.new_entities, {}),
        "relations": f"{s.relations:,}" * bool(s.relations),
        "facts": line(s.facts, s.new_facts, facts),
        "mentions": line(s.mentions, s.new_mentions, {"more not linked": s.unlinked_mentions}),
        "names": line(s.names, s.new_names, {"of ids that the graph lacks": s.unmatched_names}),
        "left out": [f"{count:,} {what}" for what, count in s.left_out.items()],
        "bad lines": f"{s.bad_lines:,}, kept in {s.bad_lines_file}" * bool(s.bad_lines),
    }
    shown = text.fields({name: line for name, line in lines.items() if line}) or ["No records."]
    return shown + ["Dry run: nothing was written."] * (s.method == "dry run")


def completed(result: "Completion", threshold: float) -> list[str]:
    by_relation = _completed_relations(records(result.relations))
    if not result.passed:
        best = text.edges(records(result.best))
        nothing = f"No candidate reached a confidence of {threshold}, so no edge was written."
        lines = [nothing, "", *by_relation, *(["", "The best candidates:", *best] if best else [])]
        return lines + _retired(result)
    count = result.passed if result.run is None else result.written
    edges = text.counted(count, "edge") + f" with a confidence of at least {threshold}" * (
        threshold > 0
    )
    done = f"Wrote {edges}{f' to {result.out}' if result.out else ''}."
    stays_here = not (result.run or result.out)
    whole = result.passed <= (FEW_EDGES if stays_here else len(result.best))
    lines = [f"Dry run: would write {edges}." if stays_here else done, "", *by_relation, ""]
    lines += [] if whole else ["The best:"]
    lines += text.edges(records(result.edges if whole else result.best))
    if result.cypher:
        cypher = result.cypher
        argument = shlex.quote(cypher) if re.search(r'[`$"\\!]', cypher) else f'"{cypher}"'
        lines += [
            "",
            *_retired(result),
            "`pathkb report` draws this run, and `pathkb undo` takes it back.",
        ]
        lines += ["To list its edges: `pathkb inferred`, or", f"  pathkb query {argument}"]
    elif stays_here and not whole:
        lines += ["", "For all of them, add --out FILE.csv or --json."]
    return lines


def _completed_relations(rows: list[dict[Any, Any]]) -> list[str]:
    written = [
        row | {"edges": f"{row['edges']:,}", "precision": f"{row['precision']:.0%} expected"}
        for row in rows
        if row["edges"]
    ]
    lines = text.table(["edges", "precision", "relation"], written, wide=True) if written else []
    return lines + [
        f"No edges for {row['relation']}: {row['why']}." for row in rows if not row["edges"]
    ]


def _retired(result: "Completion") -> list[str]:
    retired = text.counted(result.retired, "earlier proposal")
    return [f"It retired {retired}, which it did not propose again."] * bool(result.retired)


def scored(rows: list[dict[Any, Any]]) -> list[str]:
    def shown(row: dict[Any, Any]) -> dict[str, Any]:
        if isinstance(row["note"], str):
            return row | {"score": "", "confidence": ""}
        figures = {"score": f"{row['score']:6.2f}", "confidence": f"{row['confidence']:.2f}"}
        return row | figures | {"note": "already a fact" * row["known"]}

    columns = ["score", "confidence", "head", "relation", "tail", "note"]
    return text.table(columns, [shown(row) for row in rows], wide=True)


def explained(found: dict[str, Any]) -> list[str]:
    lines = text.edges([found]) + ["        No path speaks for it."] * (not found["via"])
    causes = sorted(found["causes"].items(), key=lambda cause: -cause[1])
    parts = ", ".join(f"{name} {share:.0%}" for name, share in causes if share >= 0.005)
    lines += [
        "",
        f"Its lead over other answers: {parts}."
        if parts
        else "Nothing lifts it above other answers.",
    ]
    if found["verdict"]:
        lines.append(f"It was {found['verdict']}" + (f": {found['why']}" if found["why"] else "."))
    if found["known"]:
        lines.append("It is a fact. The confidence is what it would get if it were missing.")
    if found["run"]:
        lines.append(f"Run {found['run']} proposes it.")
    if found["cypher"]:
        lines += ["", "To draw the paths in Neo4j Browser:", *found["cypher"].split("\n")]
    return lines


def judged(verdict: str, counts: dict[str, int]) -> list[str]:
    notes = {"proposed": "had been proposed", "reversed": "had the opposite verdict"}
    said = "; ".join(f"{counts[key]:,} {note}" for key, note in notes.items() if counts[key])
    return [
        f"{verdict.title()} {text.counted(counts[verdict], 'triple')}{f' ({said})' * bool(said)}."
    ]


def verdicts(rows: list[dict[Any, Any]]) -> list[str]:
    shown = [
        row | {"at": row["at"][:19] + "Z", "why": row["why"] if isinstance(row["why"], str) else ""}
        for row in rows
    ]
    columns = ["at", "verdict", "head", "relation", "tail", "why"]
    return text.table(columns, shown, wide=True) if rows else ["No verdicts."]


def runs(rows: list[dict[Any, Any]]) -> list[str]:
    def shown(run: dict[Any, Any]) -> dict[str, Any]:
        settings, relations = run["settings"], run["relations"]
        scope = [relations[0] if len(relations) == 1 else text.counted(len(relations), "relation")]
        scope += [
            text.counted(len(settings[f"{end}s"]), end)
            for end in ("head", "tail")
            if f"{end}s" in settings
        ]
        counts = {
            key: "" if run[key] is None else f"{run[key]:,}" for key in ("written", "retired")
        }
        return (
            run
            | counts
            | {
                "method": settings.get("method"),
                "threshold": settings.get("min_confidence"),
                "scope": ", ".join(scope),
            }
        )

    columns = ["run", "state", "written", "retired", "threshold", "method", "model", "scope"]
    return text.table(columns, [shown(run) for run in rows], wide=True) if rows else ["No runs."]


def ruled(rules: list[dict[Any, Any]]) -> list[str]:
    lines = []
    for seen, title in ((True, "Seen in training"), (False, "Unseen in training")):
        rows = [rule for rule in rules if rule["seen"] == seen]
        lines += ["", f"{title}:" if rows else f"{title}: no path speaks for it."]
        for rule in rows:
            support = f"joins {rule['support']:,} of {rule['facts']:,} facts"
            lines.append(f"{rule['weight']:6.2f}  {rule['path']}  ({support})")
            lines.append(f"          as in {rule['example']}")
    return lines[1:]


def evaluated(result: dict[str, Any]) -> list[str]:
    methods, tests = result["methods"], result["tests"]
    shown = [
        x for x in ("map", "map_per_head", "mrr", "hits@1", "hits@3", "hits@10") if x in result
    ]
    best = max(methods, key=lambda name: methods[name][shown[0]])
    p = {
        name: f"{t['p']:.4f}"
        for t in tests
        for name in {*t["methods"]} - {best}
        if best in t["methods"]
    }
    rows = [
        {"method": name, **{key: f"{figures[key]:.4f}" for key in shown}, "p": p.get(name, "")}
        for name, figures in methods.items()
    ]
    lines = text.table(["method", *shown, *["p"] * bool(tests)], rows)
    if tests:
        lines.append(
            f"p: of {shown[0]} against {best}, by a paired permutation test over relations."
        )
    if "map" in result:
        lines += ["", *_by_relation(methods)]
    counts = {
        key: f"{result[key]:,}" for key in ("queries", "unranked", "seconds") if key in result
    }
    settings = dict.fromkeys(map(_settings, methods.values()))
    return [*lines, "", *text.fields(counts | {"settings": list(settings)})]


def _settings(figures: dict[str, Any]) -> str:
    given = (f"{key}={value}" for key, value in figures["settings"].items() if value is not None)
    return " ".join(given) + (", from labelled pairs" if figures["labelled_pairs"] else "")


def _by_relation(methods: dict[str, Any]) -> list[str]:
    """Both measures of a single method; else the MAP of each."""
    first = next(iter(methods))
    columns = {name: (name, "map") for name in methods}
    if len(methods) == 1:
        columns = {key: (first, key) for key in ("map", "map_per_head")}
    rows = [
        {"relation": relation, "true": counts["true"], "false": counts["false"]}
        | {
            column: f"{methods[name]['per_relation'][relation][key]:.3f}"
            for column, (name, key) in columns.items()
        }
        for relation, counts in methods[first]["per_relation"].items()
    ]
    return text.table([*columns, "true", "false", "relation"], rows, wide=True)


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
