"""Exports, the report in Chromium, and the documented queries, on names that look like code."""

import csv
import re
import shutil
from pathlib import Path

import networkx as nx
import pandas as pd
import pyoxigraph
import pytest
from playwright.sync_api import sync_playwright

from pathkb import PathkbError
from pathkb.graph.edges import FACT
from pathkb.graph.routes import hops
from pathkb_cypher.adhoc import run_query
from pathkb_cypher.templates import render

CITIZEN = "citizen of"
SCRIPT = "</script><script>document.title='taken'</script><img src=http://localhost:1/x>"
NAMES = {"p0": SCRIPT, "p10": "=1+1", "p20": '[red]a;=2 \x1b[31m & "b"'}
ODD = "-1 'a' \\u0041 `b` <c>"  # an id


@pytest.fixture
def edges(loaded, complete, write):
    loaded.load(write([(ODD, "born in", "city3"), (ODD, "likes", "food1")]))
    loaded.load(names=pd.DataFrame(NAMES.items(), columns=["id", "name"]))
    complete(CITIZEN)
    return loaded.inferred()


def test_every_format_holds_the_edges_as_text(kb, edges, tmp_path):
    files = {end: tmp_path / f"edges.{end}" for end in ("csv", "parquet", "nt", "graphml")}
    assert {kb.export(file) for file in files.values()} == {len(edges)} == {31}

    stored = pd.read_parquet(files["parquet"])
    assert (
        stored.map(lambda x: x.tolist() if hasattr(x, "tolist") else x).to_dict() == edges.to_dict()
    )

    with files["csv"].open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [float(row["confidence"]) for row in rows] == edges["confidence"].tolist()
    assert not [cell for row in rows for cell in row.values() if cell[:1] in tuple("=+-@")]
    assert {"'=1+1", SCRIPT} <= {row["head_name"] for row in rows}

    graph = nx.read_graphml(files["graphml"])
    found = {
        (head, edge["relation"], tail, edge["confidence"])
        for head, tail, edge in graph.edges(data=True)
    }
    assert found == set(edges[[*FACT, "confidence"]].itertuples(index=False, name=None))
    assert graph.nodes["p0"]["name"] == SCRIPT

    statements = list(pyoxigraph.parse(path=files["nt"]))
    assert len({statement.subject for statement in statements}) == len(edges)
    assert {statement.predicate.value for statement in statements} == {
        "urn:pathkb:relation:citizen%20of"
    }

    files["csv"].write_text(files["csv"].read_text().replace(',"",""\n', ",no,\n"))
    assert kb.reject(file=files["csv"])["proposed"] == len(edges)
    with pytest.raises(PathkbError, match="must end in"):
        kb.export(tmp_path / "edges.xlsx")


def test_the_drawing_query_finds_odd_ids_and_long_phrases(kb, db, write):
    kb.load(
        write([(ODD, "a`b", "x")]),
        text=write([("x", "it's one two three four", ODD), ("x", "near", "y")]),
    )
    via = [ODD, "x", ODD, "y", "x"]
    steps = ["-a`b->", '-"it\'s one … three four"->', "", '<-"near"-', ""]
    _, rows = run_query(db, render("draw_hops", db.schema, hops(via, steps)), {}, False)
    assert len(rows) == 3


def test_the_documented_queries_run_and_use_indexes(db, edges):
    page = (Path(__file__).parents[2] / "docs/inspecting.md").read_text(encoding="utf-8")
    queries = re.findall(r"```cypher\n(.*?)```", page, re.DOTALL)
    fact = edges.set_index("head").loc["p10"]
    given = {
        "id": "p10",
        "head": "p10",
        "tail": fact["tail"],
        "relation": CITIZEN,
        "run": fact["run"],
    }

    def operators(plan):
        return [
            plan["operatorType"],
            *(x for child in plan.get("children", ()) for x in operators(child)),
        ]

    db.driver.execute_query("CALL db.prepareForReplanning()")
    found = []
    for query in queries:
        rows, summary, _ = db.driver.execute_query(f"PROFILE {query}", given)
        plan = " ".join(operators(summary.profile))
        assert "IndexSeek" in plan, query
        assert not re.search("AllNodesScan|ByLabelScan|TypeScan|AllRelationshipsScan", plan), query
        found.append(rows)
    confident, of_run, of_entity, drawn, together = found
    assert [row["confidence"] for row in confident] == edges["confidence"][:25].tolist()
    assert [(row["relation"], row["edges"]) for row in of_run] == [(CITIZEN, len(edges))]
    assert [row["evidence"] for row in of_entity] == [fact["evidence"]]
    crossed = {
        (e.start_node["id"], e.type, False, e.end_node["id"]) for row in drawn for e in row["hop"]
    }
    assert crossed == set(hops(fact["via"], fact["steps"]))
    assert sorted((row["relation"], row["inferred"]) for row in together) == [
        ("born in", False),
        (CITIZEN, True),
        ("likes", False),
    ]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_the_report_in_a_browser(kb, edges, tmp_path):
    kb.reject(*edges.set_index("head", drop=False).loc["p30", FACT])
    kb.report(file := tmp_path / "report.html")
    requests, errors = [], []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: errors.append(message.text))
        page.goto(file.as_uri())
        rows = page.locator("tr.edge")
        assert rows.count() == len(edges) - 1
        assert "-born in-> -in->" in page.inner_text("#relations")
        assert page.locator("#reliability circle.held-out").count() >= 2
        assert page.locator("#reliability circle.reviewed").count() == 1

        page.click("th[data-key=tail]")
        tails = rows.locator("td:nth-child(4)").all_inner_texts()
        assert tails == sorted(tails) != sorted(tails, reverse=True)

        page.fill("#search", "SCRIPT citizen")
        assert rows.locator("td:nth-child(2)").all_inner_texts() == [SCRIPT]
        rows.click()
        evidence = edges.set_index("head")["evidence"]["p0"]
        assert page.locator(".evidence li").all_inner_texts() == evidence
        assert {SCRIPT, "born in", "in"} <= set(page.locator(".evidence title").all_text_contents())
        assert page.title() != "taken"
    assert (requests, errors) == ([file.as_uri()], [])
