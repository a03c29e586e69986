"""Undoing and redoing as steps of the history."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from typer.testing import CliRunner

import estampage
from estampage import Collection, EstampageError
from estampage.cli.main import app
from estampage.collection import Scan
from estampage.workflows.scans import add, edits


@pytest.fixture
def bones(tmp_path):
    with Collection(tmp_path, create=True) as collection:
        collection.put_scans(Scan(id_.lower(), id_, "", "", 300) for id_ in "AB")
        edits.describe_scans(collection, [collection.scan("a")], dpi=600, author="An")
        edits.rename(collection, "B", "C", author="An")
        yield collection


def test_each_undoing_is_a_step_and_two_take_back_two_things(bones):
    assert [bones.undo(author="Bo").id, bones.undo(author="Bo").id, bones.redo(author="Chen").id] == [3, 2, 2]
    lines = CliRunner().invoke(app, ["history", str(bones.folder)]).output.splitlines()
    assert [line.split("  ")[-1] for line in lines[:5]] == [
        "Redo “Set the dpi of A” · Chen",
        "Undo “Set the dpi of A” · Bo",
        "Undo “Rename B to C” · Bo",
        "Rename B to C · An · undone",
        "Set the dpi of A · An · A, scale: 600 dpi",
    ]


def test_an_undoing_can_be_undone_by_its_number(bones):
    bones.undo()
    undoing = bones.history(1)[0]
    bones.undo(undoing.id)
    assert bones.scan("b").fragment == "C"
    with pytest.raises(EstampageError, match="nothing to undo"):
        bones.undo(undoing.id)


def test_the_undoings_of_format_2_keep_their_authors_and_places(tmp_path):
    shutil.unpack_archive(Path(__file__).parent / "stored" / "format2.zip", tmp_path)
    with closing(sqlite3.connect(tmp_path / "collection.sqlite")) as old, old:
        earlier, last = [number for (number,) in old.execute("SELECT id FROM steps ORDER BY id")][-2:]
        old.execute("DELETE FROM reversals")
        old.execute("UPDATE steps SET undone = (id = ?)", [last])
        rows = [(earlier, 1, "Bo", earlier), (earlier, 0, "Chen", earlier), (last, 1, "An", last)]
        old.executemany("INSERT INTO reversals VALUES (NULL, ?, ?, '2026-01-01', ?, ?)", rows)
    with Collection(tmp_path) as bones:
        steps = bones.history(5)
        assert [(step.reversal, step.reverses or step.id) for step in steps] == [
            ("undo", last), ("", last), ("redo", earlier), ("undo", earlier), ("", earlier),
        ]  # fmt: skip
        assert [step.author for step in steps if step.reversal] == ["An", "Chen", "Bo"]
        assert bones.history(2, before=last) == steps[2:4]
        assert bones.redo().id == last
        with pytest.raises(EstampageError, match="nothing to redo"):
            bones.redo()


def test_an_add_that_is_stopped_says_so(simulated, tmp_path, monkeypatch):
    def stop_at_the_third(stage, done, total):
        if (stage, done) == ("Outlining", 3):
            raise KeyboardInterrupt

    monkeypatch.setattr(add, "PAGES_PER_COMMIT", 1)
    files = sorted(simulated[0].glob("*.png"))[:3]
    with Collection(tmp_path, create=True) as bones:
        with pytest.raises(KeyboardInterrupt):
            estampage.add(bones, files, progress=stop_at_the_third)
        estampage.add(bones, files)
        assert [step.summary.endswith("(stopped before its end)") for step in bones.history()] == [
            False,
            True,
        ]
