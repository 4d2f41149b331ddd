import gzip

import pytest

from pathkb import KnowledgeBase, PathkbError
from pathkb_loaders.readers.path_files import read_part


def paths_in(tmp_path, text):
    (tmp_path / "test_matrix.tsv").write_text(text)
    return [(pair.label, pair.paths) for pair in read_part(tmp_path, "test")]


def test_both_layouts_give_the_same_paths(tmp_path):
    expected = [(True, [("_/a/b", "in,the"), ("/c",)]), (False, [])]
    later = "/m/1\t/m/2\t_/a/b-/m/0x_1-in,the###/c###_/a/b-/g/7-in,the\t1\r\n\n/m/1\t/m/3\t\t-1\n"
    first = "/m/1\t/m/2\t-_/a/b-in,the- ### -/c-\t1\n/m/1\t/m/3\t-1\n"
    other_ids = "a\tb\t_/a/b-c-in,the###/c\t+1\na\td\t\t0\n"
    assert paths_in(tmp_path, later) == paths_in(tmp_path, first) == expected
    assert paths_in(tmp_path, other_ids) == expected
    assert paths_in(tmp_path, "/m/1\t/m/2\tco-founder-/m/3-of\t1")[0][1] == [("co-founder", "of")]


@pytest.mark.parametrize("line", ["a\tb\tr-e-s", "a b r 1", "a\tb\tr-e\t1", "a\tb\t--\t1"])
def test_a_bad_line_is_named(tmp_path, line):
    with pytest.raises(PathkbError, match=r"test_matrix.tsv, line 2: "):
        paths_in(tmp_path, f"a\tb\tr\t1\n{line}\n")


def test_an_empty_file_is_refused(tmp_path):
    with pytest.raises(PathkbError, match="holds no pairs"):
        paths_in(tmp_path, "\n")


@pytest.fixture
def release(tmp_path):
    for relation, rule in (("_nationality", "/born-/m/c-/in"), ("_employer", "works,at")):
        folder = tmp_path / "release" / relation
        folder.mkdir(parents=True)

        def lines(name, count, paths, label=""):
            return "".join(f"/m/{name}{i}\t/m/t{i}\t{paths}{label}\n" for i in range(count))

        noise = "_likes-/m/f-/in"
        (folder / "positive_matrix.tsv").write_text(lines("p", 30, f"{noise}###{rule}"))
        (folder / "negative_matrix.gz").write_bytes(gzip.compress(lines("n", 90, noise).encode()))
        test = lines("x", 5, f"{rule}###new-/m/e-/in", "\t1") + lines("y", 20, noise, "\t-1")
        (folder / "test_matrix.tsv").write_text(test)
    return tmp_path / "release"


def test_a_release_is_trained_on_and_evaluated_with_no_database(release, tmp_path):
    kb = KnowledgeBase(workspace=tmp_path / "workspace")
    model = kb.train(paths=release, epochs=3)
    figures = kb.evaluate(paths=release, model=model)
    assert (figures["method"], figures["map"], figures["settings"]["epochs"]) == ("rnn", 1, 3)
    assert '"new"' not in (model / "model.json").read_text()

    methods = ["cluster-pra-b", "rnn+pra", "zero-shot", "random"]
    figures = kb.evaluate(paths=release, method=methods, epochs=3)
    assert [figures["methods"][name]["map"] for name in methods[:2]] == [1, 1]
    assert len(figures["tests"]) == 6
    figures = kb.evaluate(paths=release, method="pra", relations="/employer")
    assert figures["per_relation"] == {
        "_employer": {"map": 1, "map_per_head": 1, "true": 5, "false": 20}
    }
    assert not (tmp_path / "workspace/neo4j").exists()


def test_a_test_pair_among_the_training_pairs_is_not_learned(release, tmp_path):
    kb = KnowledgeBase(workspace=tmp_path / "workspace")
    with (release / "_employer/positive_matrix.tsv").open("a") as positives:
        positives.write("/m/z\t/m/t\tonly,here\n")
    (release / "_employer/test_matrix.tsv").write_text(
        "/m/z\t/m/t\tonly,here\t1\n/m/z\t/m/u\tnew\t-1\n"
    )
    model = kb.train("_employer", paths=release, method="pra")
    with pytest.raises(PathkbError, match="learned from 1 of the test facts"):
        kb.evaluate(paths=release, model=model)
    assert kb.evaluate(paths=release, method="pra", relations="_employer")["map"] == 0.75  # a tie
