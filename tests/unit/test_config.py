import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pathkb import PathkbError
from pathkb_cypher.config import config_text, read_config
from pathkb_cypher.schema import Label, Relation, Schema

name = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\x7f"), min_size=1)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(name, name, name, st.booleans())
def test_any_names_come_back(write, label, key, type, integer):
    schema = Schema((Label(label, key, key, integer),), (Relation(type, (label,), ()),), True)
    assert read_config(write(config_text(schema, [label]))) == schema


def test_a_removed_label_takes_its_relations_along(write):
    text = '[entities]\nA = {key = "k"}\n[relations]\nR = {head = ["A", "B"]}\nS = {tail = ["B"]}'
    assert read_config(write(text)).relations == (Relation("R", ("A",)),)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[entities]\nA = {key = k}", "line 2"),
        ("", "lists no label"),
        ('[entities]\nA = {name = "n"}', "no `key`"),
        ('[entities]\nA = {kye = "k"}', "unknown setting `kye`"),
        ("[entities]\nA = {key = 1}", "must be a str"),
        ('[entities]\nA = {key = "k"}\n[relations]\nINFERRED = {}', "of their own"),
        ("format = 2", "format version 2"),
    ],
)
def test_a_mistake_is_named(write, text, cause):
    with pytest.raises(PathkbError, match=cause):
        read_config(write(text))
