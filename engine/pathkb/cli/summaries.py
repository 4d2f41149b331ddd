"""What the commands say about their results."""

import re
import shlex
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
    best, count = text.edges(records(result.best)), len(result.edges)
    if not count:
        nothing = f"No candidate reached a confidence of {threshold}, so no edge was written."
        return [nothing, *(["The best candidates:", "", *best] if best else [])]
    best = text.edges(records(result.edges.head()))
    edges = f"{count:,} edge{'s' * (count > 1)} with a confidence of at least {threshold}"
    if result.run is None:
        return [f"Dry run: would write {edges}. The best:", "", *best]
    cypher = result.cypher or ""
    argument = shlex.quote(cypher) if re.search(r'[`$"\\!]', cypher) else f'"{cypher}"'
    return [
        f"Wrote {edges}. The best:",
        "",
        *best,
        "",
        "To list them all:",
        f"  pathkb query {argument}",
    ]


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
