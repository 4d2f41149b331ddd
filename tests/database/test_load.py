import gzip
from concurrent.futures import ThreadPoolExecutor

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
