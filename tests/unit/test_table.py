import gzip

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from xopen import xopen

from pathkb import PathkbError
from pathkb_loaders.records import FACTS, MENTIONS, NAMES
from pathkb_loaders.source import MAX_LINE, Options, Source
from samples import records

CLEAN = [("a", "r", "b"), ("c", "s", "d")]


def read(content, kind=FACTS, **options):
    return records(Source(str(content), content, Options(**options)), kind)[kind]


@pytest.mark.parametrize(
    "content",
    [
        "a\tr\tb\nc\ts\td\n",
        "a\tr\tb\r\nc\ts\td",
        "a\tr\tb\rc\ts\td\r",
        "\ufeffa\tr\tb\nc\ts\td\n",
        "\n\t\t\na\tr\tb\n\n \nc\ts\td\n\t\t\n",
        "a \t r\tb\t\t\nc\ts\td\t\n",
        "a,r,b\nc,s,d\n",
        '"a";"r";"b"\n"c";"s";"d"\n',
        '"a"\t"r"\t"b"\n"c"\t"s"\t"d"\n',
        "Head\tRELATION\ttail\na\tr\tb\nc\ts\td\n",
        "object,subject,predicate\nb,a,r\nd,c,s\n",
        "My facts\n\nsource;type;target\na;r;b\nc;s;d\n",
        ",head,relation,tail\n0,a,r,b\n1,c,s,d\n",
        ":START_ID,:END_ID,:TYPE\na,b,r\nc,d,s\n",
        "head\trelation\ttail\na\tr\tb\nhead\trelation\ttail\nc\ts\td\n",
        "source,head,relation,tail\nwiki,a,r,b\nwiki,c,s,d\n",
        ",0,1,2\n0,a,r,b\n1,c,s,d\n",
        'a.name,type(r),b.name\n"""a""","""r""","""b"""\n"""c""","""s""","""d"""\n',
        'a.id, type(r), b.id\n"a", "r", "b"\n"c", "s", "d"\n',
        ":START_ID(Person),:TYPE,:END_ID(Person),since:int\na,r,b,1\nc,s,d,\n",
        "a\tr\tb\t.\nc\ts\td\t.\n",
    ],
)
def test_a_table_as_people_save_it_gives_the_clean_result(write, content):
    assert read(write(content)) == CLEAN


@pytest.mark.parametrize("ending", ["gz", "bz2", "xz", "zst"])
def test_compressed_files_with_or_without_their_ending(tmp_path, ending):
    path = tmp_path / f"facts.tsv.{ending}"
    with xopen(path, "wt") as file:
        file.write("a\tr\tb\nc\ts\td\n")
    assert read(path) == read(path.rename(tmp_path / "facts")) == CLEAN


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(write, encoding):
    path = write("café\tr\tb\n".encode(encoding))
    with pytest.raises(PathkbError, match=r"line 1: .*--encoding"):
        read(path)
    assert read(path, encoding=encoding) == [("café", "r", "b")]


def test_the_format_can_be_forced(write):
    path = write("a\tx,r,b\n")
    assert read(path, format="csv") == [("a\tx", "r", "b")]
    with pytest.raises(PathkbError, match="no format 'xls'"):
        read(path, format="xls")


def test_parquet_and_dataframes(tmp_path):
    frame = pd.DataFrame({"Object": [7, None, 2**40], "subject": ["nan", None, "007"]}, [4, 2, 9])
    frame["predicate"] = pd.Categorical(["r", None, "s"])
    frame.to_parquet(tmp_path / "facts")
    unnamed = frame[["subject", "predicate", "Object"]].set_axis([0, 1, 2], axis=1)
    expected = [("nan", "r", "7"), ("007", "s", str(2**40))]
    assert read(frame) == read(unnamed) == read(tmp_path / "facts") == expected
    with pytest.raises(PathkbError, match="row 1: the tail is empty"):
        read(frame.assign(Object=None))
    with pytest.raises(PathkbError, match="Name those to load head, relation, tail"):
        read(unnamed.assign(more=1))


def test_a_no_break_space_is_a_space(write):
    assert read(write("a\xa0\tborn\xa0in\tb\n")) == [("a", "born in", "b")]


def test_fields_are_text(write):
    rows = [
        ("nan", "NA", "null"),
        ("00260881", "1e5", "true"),
        ('"Weird Al" Yankovic', "a`b", 'stray " quote'),
        ("# not a comment", "x\\u0060y", "Ελλάδα, a.k.a. C:\\new"),
    ]
    assert read(write(rows)) == rows


field = st.text(
    st.characters(exclude_categories=["Cc", "Cs"], exclude_characters="\xa0"),
    min_size=1,
    max_size=8,
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(*[field.map(lambda text: f"<{text}>")] * 3), max_size=5))
def test_any_text_comes_back(write, rows):
    assert read(write(rows)) == rows


def test_counts_and_names_are_optional(write):
    text = write("a\tlives in\tb\t3\nc\tborn in\td\n")
    assert read(text, MENTIONS) == [("a", "lives in", "b", "3"), ("c", "born in", "d", "")]
    assert read(write("name\tid\nAnn\ta\n\tb\n"), NAMES) == [("a", "Ann"), ("b", "")]


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("a\tr\tb\n\nc\ts\n", 3, "expected 3 fields"),
        ("a\tr\tb\nc\ts\td\te\n", 2, "expected 3 fields"),
        ("a r b\n", 1, "expected 3 fields"),
        ("a\tr\tb\nc\t\td\n", 2, "relation is empty"),
        ("Title\nhead,relation,tail\na,r,b\n,s,d\n", 4, "head is empty"),
        ('a,r,b\nc,s,"d\ne,s,f\n', 2, "quote"),
        (b"a\tr\tb\n" * 5000 + b"caf\xe9\tr\tb\n", 5001, "UTF-8"),
        ("a\tr\tb\na\tINFERRED\tb\n", 2, "INFERRED"),
        ("a\tMENTION\tb\n", 1, "MENTION"),
        ("a\tr\0\tb\n", 1, "NUL"),
        ("a\tr\t" + "b" * 4001, 1, "limit"),
        ("a\tr\tb\n" + "x" * (MAX_LINE + 1), 2, "1,000,000"),
        ("a,r,b\nhead,relation,tail\n", 1, "data or a title"),
        ("tail,verb,head\nb,r,a\n", 1, "no column named relation"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_line_is_named(write, content, line, cause):
    with pytest.raises(PathkbError, match=rf"bad\.tsv, line {line}: .*{cause}"):
        read(write(content, "bad.tsv"))


@pytest.mark.parametrize("count", ["0", "-1", "1.5", "1.000", "many"])
def test_a_bad_count_is_named(write, count):
    with pytest.raises(PathkbError, match="line 1: the count"):
        read(write([("a", "says", "b", count)]), MENTIONS)


def test_an_absent_or_cut_off_file_is_named(write, tmp_path):
    cut = write(gzip.compress(b"a\tr\tb\n" * 1000)[:-12], "cut.tsv.gz")
    for path in (cut, tmp_path / "absent.tsv"):
        with pytest.raises(PathkbError, match=f"{path.name} cannot be read"):
            read(path)
