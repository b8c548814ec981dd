"""Exports in which saved text stays text."""

import csv
import io

import pytest

from gitstate.errors import BadInput
from tests.support import cli


def test_markdown_is_a_checklist_in_which_text_stays_text(store):
    store.save("p", next_actions=["Ship", "<img src=x> ![a](http://localhost)\n# heading"])
    assert "- [ ] Ship\n- [ ] \\<img src=x> ![a]\\(http://localhost)\n  \\# heading\n" in cli("export", "p")
    assert "The formats are" in cli("export", "--format", "xml", code=1)


def test_no_csv_cell_is_a_formula(store):
    store.save("=name", next_actions=["=1+1", "+x", "-y", "@z", 'a, "b"\nc', "x" * 300])
    rows = list(csv.DictReader(io.StringIO(store.export(format="csv"))))
    assert [row["Summary"] for row in rows[:5]] == ["'=1+1", "'+x", "'-y", "'@z", 'a, "b" c']
    assert not any(cell[0] in "=+-@" for row in rows for cell in row.values())
    assert len(rows[5]["Title"]) <= 255 and "x" * 300 in rows[5]["Description"]


def test_json_holds_removals_as_digests_only(store, new_store, tmp_path):
    store.checkpoint("p", "decision", "Undercut the rival")
    store.save("p", next_actions=["Call the lawyer"])
    store.save("p", retired_decisions=["rival"], completed_actions=["lawyer"])
    assert "rival" not in store.export() and "lawyer" not in store.export()
    (other := new_store(tmp_path / "other")).import_from(store.export().encode())
    assert not other.save("p", technical_decisions=["Undercut the rival"], next_actions=["Call the lawyer"]).changes
    assert "rival" not in other.export() and "lawyer" not in other.export()


def test_an_empty_name_does_not_export_everything(store):
    store.save("p")
    with pytest.raises(BadInput, match="empty"):
        store.export("")
