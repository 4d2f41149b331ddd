import gzip
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import pandas as pd
import pytest

from pathkb import KnowledgeBase, PathkbError
from pathkb_loaders import ingest
from samples import random_facts


def facts_in(kb):
    found = kb.query("MATCH (a)-[r]->(b) RETURN a.id, type(r), b.id")
    return sorted(found.itertuples(index=False, name=None))


def counts_in(kb):
    return dict(kb.query("MATCH ()-[m:MENTION]->() RETURN m.phrase, m.count").to_numpy())


def test_every_id_and_relation_is_stored_exactly(kb, write):
    relations = ["part_of", "part_of_inverse", "_hypernym", "a`b", "x\\u0060y", "/a/b c", "R", "r"]
    ids = ["nan", "NA", "null", "None", "true", "00260881", "260881", "1e5", "'}) DELETE n //"]
    facts = [(head, relation, "Ελλάδα") for head in ids for relation in relations]
    kb.load(write(facts))
    assert facts_in(kb) == sorted(facts)
    assert kb.stats() == {"entities": 10, "relations": 8, "facts": 72, "mentions": 0, "inferred": 0}


def test_loading_twice_changes_nothing(kb, write):
    facts = write([("a", "r", "b"), ("a", "r", "b"), ("b", "r", "a")])
    files = {
        "text": write([("a", "likes", "c")] * 99),
        "names": write([("a", "Ann"), ("z", "Zed")]),
    }
    everything = "MATCH (a)-[r]->(b) RETURN a, r, b ORDER BY a.id, b.id"
    first, before = kb.load(facts, **files), kb.query(everything)
    again = kb.load([facts, facts], **files)
    assert kb.query(everything).equals(before)
    assert (first.new_facts, first.duplicate_facts, first.new_mentions) == (2, 1, 1)
    assert (first.new_entities, first.new_names, first.unmatched_names) == (3, 1, 1)
    assert (again.new_entities, again.new_facts, again.new_mentions, again.new_names) == (0,) * 4
    assert counts_in(kb) == {"likes": 99}


def test_counts_of_different_files_add_and_a_copy_does_not(kb, write):
    one = write("a\tlikes\tb\t2\na\tlikes\tb\na\thates\tb\n")
    copy = write(gzip.compress(b"a\thates\tb\r\na\tlikes\tb\t3\r\n"), "copy.tsv.gz")
    kb.load(text=[one, write("a\tlikes\tb\t10\n"), copy])
    kb.load(text=[copy, write("a\tlikes\tb\t100\n")])
    assert counts_in(kb) == {"likes": 113, "hates": 1}
    assert kb.stats()["mentions"] == 2


def test_a_bad_line_in_any_file_leaves_the_graph_as_it_was(kb, write):
    with pytest.raises(PathkbError, match="line 2"):
        kb.load(write(random_facts(50, 3, 300)), names=write("a\tAnn\nb\tB\tx\n"))
    assert kb.stats()["entities"] == 0


def test_too_many_relations_are_refused(kb, write):
    phrases = [("a", f"phrase {i}", "b") for i in range(ingest.MAX_RELATIONS + 1)]
    with pytest.raises(PathkbError, match="--text"):
        kb.load(write(phrases))
    assert kb.stats()["entities"] == 0


def test_two_loads_at_once_double_nothing(kb, db, write, tmp_path):
    facts = random_facts(500, 5, 12_000)
    file, other = write(facts), KnowledgeBase(db.driver, workspace=tmp_path / "other", yes=True)
    with ThreadPoolExecutor() as pool:
        summaries = list(pool.map(lambda base: base.load(file), [kb, other]))
    assert facts_in(kb) == facts
    assert sum(summary.new_facts for summary in summaries) == len(facts)


def test_another_applications_entities_are_left_alone(kb, write):
    kb.query("CREATE (:Entity {id: 'a', name: 'Theirs'})", write=True)
    with pytest.raises(PathkbError, match="did not write"):
        kb.load(write([("a", "r", "b")]), names=write([("a", "Ours")]))
    assert kb.query("MATCH (n) RETURN n.name").to_numpy().tolist() == [["Theirs"]]


def test_a_graph_of_a_later_format_is_refused(kb):
    kb.query("CREATE (:PathkbSchema {id: 'pathkb', version: 99})", write=True)
    with pytest.raises(PathkbError, match="format version 99"):
        kb.stats()


def test_bad_lines_can_be_set_aside(kb, write):
    bad = [b"two\tfields\n", b"caf\xe9\tr\tb\n", b"x" * 2_500_000 + b"\n", b"a\t\tb"]
    file = write(b"a\tr\tb\n" + bad[0] + bad[1] + b"c\tr\td\n" + bad[2] + b"e\tr\tf\n" + bad[3])
    summary = kb.load(file, skip_bad=True)
    assert facts_in(kb) == [("a", "r", "b"), ("c", "r", "d"), ("e", "r", "f")]
    kept = [line.split(b"\t", 3) for line in summary.bad_lines_file.read_bytes().splitlines()]
    assert [(int(line), text) for _, line, _, text in kept] == [
        (line, text.rstrip(b"\n")) for line, text in zip((2, 3, 5, 7), bad, strict=True)
    ]
    with pytest.raises(PathkbError, match="No line is good"):
        kb.load(write("prose\nmore prose\n"), skip_bad=True)


def test_a_dry_run_needs_no_server(write, tmp_path):
    summary = KnowledgeBase(workspace=tmp_path / "dry").load(write([("a", "r", "b")]), dry_run=True)
    assert (summary.facts, summary.new_facts) == (1, 0)
    assert not (tmp_path / "dry/neo4j").exists()


def test_remove_retracts_the_listed_facts_and_nothing_else(kb, write):
    kept = [("a", "s", "b"), ("b", "r", "a")]
    kb.load(write([("a", "r", "b"), *kept]))
    listed = write([("a", "r", "b"), ("x", "r", "y")])
    assert kb.load(listed, remove=True, dry_run=True).removed_facts == 0
    assert kb.load(listed, remove=True).removed_facts == 1
    assert (facts_in(kb), kb.stats()["entities"]) == (kept, 2)


def test_folders_dataframes_and_networkx_graphs(kb, write, tmp_path):
    (tmp_path / "data/more").mkdir(parents=True)
    write("a,r,b\n", "data/one.csv"), write("<x:c> <x:r> <x:d> .\n", "data/more/two.nt")
    write("Some facts.", "data/README.md"), write("junk", "data/.hidden")
    multi = nx.MultiDiGraph([(1, 2, "key", {}), (1, 2, 0, {"relation": "attribute"})])
    multi.nodes[1]["name"] = "One"
    undirected = nx.Graph([("u", "v", {"type": "near"})])
    kb.load([tmp_path / "data", pd.DataFrame([("e", "r", "f")]), multi, undirected])
    assert facts_in(kb) == [
        *[("1", "attribute", "2"), ("1", "key", "2"), ("a", "r", "b"), ("e", "r", "f")],
        *[("u", "near", "v"), ("v", "near", "u"), ("x:c", "x:r", "x:d")],
    ]
    assert kb.query("MATCH (n {id: '1'}) RETURN n.name").iloc[0, 0] == "One"
    with pytest.raises(PathkbError, match="has no relation"):
        kb.load(nx.path_graph(2))


def test_reverb_is_linked_where_exactly_one_entity_has_the_name(kb, write):
    names = [("ann", "Ann Lee"), ("p1", "Paris"), ("p2", "Paris")]
    kb.load(write([("ann", "r", "p1"), ("ann", "r", "p2")]), names=write(names))
    triples = [("ANN LEE", "moved to", "Rome", 3), ("Ann Lee", "left", "Paris", 1)]
    triples += [("Ann Lee", "moved to", "rome", 2), ("Nobody", "saw", "Rome", 1)]
    urls = "http://example.org/|" * 5000
    reverb = write((i, *row[:3], *row[:3], row[3], 0.9, urls) for i, row in enumerate(triples))
    for _ in range(2):
        summary = kb.load(
            write([("rome", "r", "p1")]), text=reverb, names=write([("rome", "Rome")])
        )
        assert (summary.mentions, summary.unlinked_mentions) == (1, 2)
        assert counts_in(kb) == {"moved to": 5}


def test_phrases_create_no_relationship_types(kb, write):
    before = len(kb.query("CALL db.relationshipTypes()"))
    kb.load(text=write((f"a{i}", f"phrase {i}", "b") for i in range(500)))
    assert len(kb.query("CALL db.relationshipTypes()")) <= before + 1
    assert kb.stats()["mentions"] == 500
