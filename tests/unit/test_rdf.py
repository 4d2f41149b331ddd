import pytest

from pathkb import PathkbError
from pathkb_loaders.records import FACTS, NAMES
from pathkb_loaders.source import Options, Source
from samples import records

LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>"
TURTLE = f"""@prefix : <x:> .
:ann :knows :bob, [ :knows _:c ] ;
     :age 30 ;
     {LABEL} "Anne"@fr, "Ann"@en-GB .
"""
DUMP = [
    ("m.01", "people.person.nationality", "g.11b_x"),
    ("m.01", "type.object.name", '"Ann \\"A\\" L\\u00E9e"@en'),
    ("m.01", "type.object.name", '"Anne"@fr'),
    ("m.01", "people.person.height_meters", "4.5"),
    ("m.01", "people.person.homepage", "<http://example.org/a b>"),
    ("m.01", "type.object.type", "people.person"),
    ("m.01", "base.x.y", "m.02"),
    ("m.01", "<http://rdf.freebase.com/key/wikipedia.en>", '"Ann"'),
]


def source(path, **options):
    return Source(path.name, path, Options(**options))


@pytest.mark.parametrize("name", ["a.ttl", "no-ending"])
def test_turtle(write, name):
    file = source(write(TURTLE, name))
    found = records(file)
    assert ("x:ann", "x:knows", "x:bob") in found[FACTS]
    assert len(found[FACTS]) == 3
    assert (found[NAMES], file.left_out) == ([("x:ann", "Ann")], {"literals": 2})
    assert records(source(file.path, language="fr"))[NAMES] == [("x:ann", "Anne")]


def test_blank_nodes_belong_to_their_file_and_keep_their_ids(write):
    def blanks(text):
        facts = records(source(write(text, "a.ttl")))[FACTS]
        return {end for fact in facts for end in fact if end.startswith("_:")}

    assert len(blanks(TURTLE)) == 2
    assert blanks(TURTLE) == blanks(TURTLE)
    assert not blanks(TURTLE) & blanks(TURTLE + ":d :knows :e .")


@pytest.mark.parametrize("text", ["", "# a comment\n", '<x:a> <x:p> "only a literal" .\n'])
def test_a_valid_file_with_no_facts_is_no_error(write, text):
    assert not records(source(write(text, "a.nt")))


@pytest.mark.parametrize(
    "line",
    [
        "<x:a> <x:p> 4.5 .",
        "<x:a> <x:p> <b> .",
        "<x:a> <x:p> <x:b>",
        f"<x:{'a' * 5000}> <x:p> <x:b> .",
    ],
    ids=range(4),
)
def test_ntriples_is_strict_and_names_the_line(write, line):
    path = write(f"<x:a> <x:p> <x:b> .\n\n{line}\n<x:c> <x:p> <x:d> .\n", "a.nt")
    with pytest.raises(PathkbError, match=r"a\.nt, line 3: "):
        records(source(path))
    skipping = source(path, skip_bad=True)
    assert records(skipping)[FACTS] == [("x:a", "x:p", "x:b"), ("x:c", "x:p", "x:d")]
    assert list(skipping.bad) == [3]


def test_a_turtle_error_cannot_be_skipped(write):
    with pytest.raises(PathkbError, match="line 5: "):
        records(source(write(TURTLE + "unknown:a :p :b .", "a.ttl"), skip_bad=True))


@pytest.mark.parametrize(
    ("name", "top", "term", "end"),
    [
        ("dump.nt", "", "<http://rdf.freebase.com/ns/{}>", "\t."),
        ("dump.ttl", "@prefix ns: <http://rdf.freebase.com/ns/>.\n\n", "ns:{}", "."),
    ],
)
def test_the_freebase_dump_in_both_forms(write, name, top, term, end):
    rows = ("\t".join(term.format(t) if t[0].isalpha() else t for t in row) + end for row in DUMP)
    text = top + "\n".join(rows) + "\n"
    file = source(write(text, name))
    assert records(file) == {
        FACTS: [("/m/01", "/people/person/nationality", "/g/11b_x")],
        NAMES: [("/m/01", 'Ann "A" Lée')],
    }
    assert file.left_out == {
        "lines of Freebase's bookkeeping": 3,
        "literals and web addresses": 2,
        "names in other languages": 1,
    }
    with pytest.raises(PathkbError, match=f"line {text.count(chr(10)) + 1}: "):
        records(source(write(text + term.format("m.0cut"), name)))
