"""What holds for every name, every merge and every state file."""

import json

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from gitstate.model.json_values import as_text
from gitstate.model.merge import merge_states
from gitstate.model.names import clean_name, folder_for, is_portable, name_for
from gitstate.model.state_file import FORMAT, KEYS, dump, from_json, parse, to_json

TRICKY = st.sampled_from(
    [
        "%41",
        "%~",
        ".git",
        "con",
        "~1",
        "..",
        "/",
        " ",
        ".",
        "\u200c",
        "长" * 40,
        "2027-01-02",
        "abcd",
        '"',
        "\ud800",
        "@{",
        "0001-01-01",
        "9" * 30,
    ]
)
TEXT = st.lists(st.text(max_size=4) | TRICKY, max_size=4).map("".join)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=5,
)
_FLAT_FIELDS = st.dictionaries(st.sampled_from(sorted(KEYS - {"tracks"})) | TEXT, JSON, max_size=6)
FIELDS = st.builds(
    dict.__or__,
    _FLAT_FIELDS,
    st.fixed_dictionaries({}, optional={"tracks": st.dictionaries(TEXT, _FLAT_FIELDS, max_size=2)}),
)
ITEMS = st.lists(st.sampled_from("abcdef"), unique=True)
STATES = st.fixed_dictionaries(
    {"current_focus": st.sampled_from(["", "x", "y", "z"]), "next_actions": ITEMS, "technical_decisions": ITEMS}
).map(from_json)


@settings(max_examples=400)
@given(TEXT)
def test_every_name_has_a_portable_folder_that_leads_back_to_it(text):
    assume(text.strip())
    name = clean_name(text)
    folder = folder_for(name)
    assert is_portable(folder) and name_for(folder, name) == name
    assert "%~" in folder or name_for(folder, "") == name


@given(STATES, STATES, STATES)
def test_a_merge_is_symmetric_and_loses_nothing(base, one, other):
    merged = merge_states(base, one, other)
    assert merged == merge_states(base, other, one) and merge_states(base, one, base) == one
    base, one, other, merged = map(to_json, (base, one, other, merged))
    for field in ("next_actions", "technical_decisions"):
        was, first, second = (set(side[field]) for side in (base, one, other))
        assert set(merged[field]) == (first & second) | (first - was) | (second - was)
    written = {side["current_focus"] for side in (one, other)} - {base["current_focus"], ""}
    assert written <= {merged["current_focus"], *merged.get("conflicts", {}).get("current_focus", [])}


def is_of_a_later_format(fields):
    major = as_text(fields.get("version")).partition(".")[0]
    return major.isdecimal() and int(major) > FORMAT


@given(FIELDS)
def test_any_state_file_settles_after_one_reading(fields):
    assume(not is_of_a_later_format(fields))
    written = dump(parse(json.dumps(fields).encode()))
    assert dump(parse(written)) == written
