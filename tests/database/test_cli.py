import gzip
import json
import re
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def run(cli, own_server):
    def run(*arguments):
        done = cli(*arguments, **own_server)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout) if "--json" in arguments else done.stdout

    return run


def test_the_whole_flow(run, write, world, tmp_path, own_server):
    relation = ("--relation", "citizen of")
    assert "910 (910 new)" in run(
        "load", write(world.known), "--names", write(world.names), "--yes"
    )
    run("paths", "--out", "export", *relation, "--walker", "snapshot")
    model = run("train", "--paths", "export", "--json")["model"]

    shown = run("complete", *relation)
    assert re.search(r"0\.\d\d  Person \d+ -citizen of-> country\d\n +because Person", shown)
    assert len(run(*shlex.split(shown.splitlines()[-1])[1:], "--json")) == 30
    result = run("complete", *relation, "--json")
    assert result.keys() >= {"run", "written", "walker"}
    assert (result["model"], result["written"]) == (model, run("stats", "--json")["inferred"])
    assert re.match(
        r"(?s)No candidate .*because", run("complete", *relation, "--min-confidence", 1)
    )

    answer = run("predict", "--head", "Person 10", *relation, "--json")[0]
    assert (answer["head"], answer["relation"], answer["tail"]) == world.held_out[1]
    assert answer.keys() >= {"confidence", "evidence"}
    figures = run("evaluate", "--test", write(world.held_out), "--json")
    assert figures.keys() >= {"mrr", "hits@1", "hits@3", "hits@10", "queries", "seconds"}
    assert "-born in-> -in->  (joins 270 of 270 facts)" in run("rules", "citizen of")
    password = own_server["NEO4J_PASSWORD"].encode()
    assert not any(password in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())


def test_a_curators_round(run, loaded, complete, model, write, world, tmp_path):
    loaded.load(names=write([("p10", "[red]\x1b[2J")]))
    fact, asking = world.held_out[1], ("--model", model, "--walker", "cypher")
    shown = run("complete", "--head", "p10", "--top", 2, "--dry-run", *asking)
    assert re.search(
        r"would write 2 edges.*\d+% expected +citizen of\n.*No edges for \w+: ", shown, re.S
    )
    first = complete("citizen of").run
    assert "[red]\\x1b[2J -citizen of-> " in run("inferred", "--entity", "p10")
    assert "MATCH p = (:Entity {id: 'p10'})-[:`born in`]->" in run("explain", *fact, *asking)
    scored = run("score", write([fact, ("nobody", *fact[1:])]), "--json", *asking)
    assert (scored[0]["confidence"] > 0.5, scored[1]["score"]) == (True, None)
    assert run("accept", *fact, "--why", "sure") == "Accepted 1 triple (1 had been proposed).\n"
    assert run("reject", write([fact]), "--json")["reversed"] == 1
    assert re.search(r"rejected +p10 +citizen of", run("verdicts"))
    assert "restored 1 proposal" in run("revoke", *fact)
    assert run("export", "--out", "edges.nt", "--json")["edges"] == 30
    assert "pathkb-report.html, on 30 edges" in run("report")
    assert f"Undid {first}: removed 30 edges" in run("undo")
    assert re.search(rf"{first} +undone +30 +0 +0.5 +default", run("runs"))


def test_several_methods_print_one_table(run, kb, write, world):
    kb.load(write(world.known))
    methods = ("--method", "pra", "--method", "random", "--max-path-types", 5)
    shown = run("evaluate", "--pairs", write(world.pairs), *methods, "--walker", "snapshot")
    assert re.match(
        r"method +map +map_per_head +p\n.*\npra +1.0000 +1.0000\nrandom .* 1.0000\n", shown
    )
    assert re.search(r"1.000 +0.\d+ +30 +60 +citizen of", shown)
    assert "max_path_types=5 path_length=4" in shown


def test_a_scheduled_load_from_standard_input(cli, own_server, write, kb):
    def load(*options):
        with write(gzip.compress(b"a,r,b\nbad\n")).open("rb") as stdin:
            return cli("load", "--yes", "--json", *options, "-", stdin=stdin, **own_server)

    stopped = load()
    assert (stopped.returncode, stopped.stdout) == (1, "")
    assert stopped.stderr.startswith("Error: Standard input, line 2: ")
    done = load("--skip-bad")
    summary = json.loads(done.stdout)
    assert (done.returncode, summary["new_facts"], summary["bad_lines"]) == (0, 1, 1)
    assert json.loads(load("--skip-bad", "--remove").stdout)["removed_facts"] == 1


def test_stored_text_cannot_steer_the_terminal(run):
    cypher = "RETURN '[red]\\u001b[2J' AS name, 0.0 / 0.0 AS number"
    assert "[red]\\x1b[2J" in run("query", cypher)
    assert run("query", cypher, "--json") == [{"name": "[red]\x1b[2J", "number": None}]


@pytest.mark.parametrize(
    "arguments",
    [
        "load absent.tsv",
        "load /dev/null --remove /dev/null",
        "load",
        "stats --env-file absent",
        "complete --walker magic",
        "complete --missing 0",
        "complete --out edges.txt",
        "accept a b",
        "predict --relation r",
        "train --paths absent",
        "train --method magic",
        "train --dimension 8",
        "train --method pra --max-path-types 0",
        "evaluate --test a --pairs b",
        "evaluate --paths .",
        "nonsense",
    ],
)
def test_an_error_is_one_line_and_starts_no_server(cli, arguments, tmp_path):
    done = cli(*arguments.split())
    assert done.returncode != 0
    assert (done.stdout, done.stderr[:7], done.stderr.count("\n")) == ("", "Error: ", 1)
    assert not (tmp_path / ".pathkb/neo4j").exists()


def test_help_imports_nothing_heavy():
    code = "import sys, pathkb.cli.main; print({'numpy', 'neo4j', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_demo_finds_hidden_facts_and_touches_nothing_else(cli, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as theirs:
        done = cli("demo", NEO4J_URI=f"bolt://127.0.0.1:{theirs.getsockname()[1]}")
        theirs.setblocking(False)
        with pytest.raises(BlockingIOError):
            theirs.accept()
    written, right = map(int, re.search(r"wrote (\d+) edges, and (\d+) of", done.stdout).groups())
    assert right >= max(80, 0.85 * written)
    assert "because" in done.stdout
    assert not list(tmp_path.iterdir())


def test_the_python_examples_in_the_docs_run(own_server, write, world, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, value in own_server.items():
        monkeypatch.setenv(name, value)
    write(world.known, "facts.tsv"), write(world.names, "names.tsv")
    page = Path(__file__).parents[2] / "docs/python.md"
    scope = {}
    for example in re.findall(r"(?s)```python\n(.*?)```", page.read_text()):
        exec(example, scope)
    assert scope["result"].written == len(world.held_out)
