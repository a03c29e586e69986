import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from estampage.collection import Collection, Scan, schema
from estampage.errors import EstampageError

SCAN = Scan("k1", "合集007", "0" * 64 + ".png", "007.png", 300.0, aliases=("乙8079",))


@pytest.fixture
def folder(tmp_path):
    with Collection(tmp_path / "甲骨 bones", create=True) as collection:
        collection.put_scans([SCAN])
        collection.decide("note", "k1", "burnt")
    return collection.folder


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_edits_lie_over_what_was_imported_and_can_be_undone(folder):
    with Collection(folder) as collection:
        collection.decide("scan.fragment", "k1", "英藏1")
        collection.put_scans([replace(SCAN, dpi=600.0)])
        assert collection.fragment("英 01").scans == (replace(SCAN, fragment="英藏1", dpi=600.0),)
        collection.undo()
        assert collection.fragment("乙編8079").id == "合集007"


def test_a_name_that_fits_two_fragments_is_refused(folder):
    with Collection(folder) as collection:
        collection.put_scans([replace(SCAN, key="k2", fragment="h7")])
        assert collection.fragment("h7").id == "h7"
        with pytest.raises(EstampageError, match="could be h7 or 合集007"):
            collection.fragment("合7")


def test_an_action_that_fails_leaves_nothing(folder):
    with Collection(folder) as collection:
        with pytest.raises(ValueError, match="JSON"), collection.action("Two things"):
            collection.decide("scan.removed", "k1", True)
            collection.decide("note", "k1", float("nan"))
        assert (collection.scans(), len(collection.history())) == ([SCAN], 1)


def test_writers_at_once_lose_nothing(folder):
    def decide(number):
        with Collection(folder) as collection:
            collection.decide("count", str(number), number)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(decide, range(24)))
    with Collection(folder) as collection:
        assert sorted(one.value for one in collection.decisions("count")) == list(range(24))


@pytest.mark.parametrize("mishap", ["deleted", "garbled", "unwritable"])
def test_the_decisions_outlive_a_move_and_the_cache(folder, tmp_path, mishap):
    moved = folder.rename(tmp_path / "elsewhere")
    if mishap == "garbled":
        (moved / "cache" / "cache.sqlite").write_bytes(b"rubbish" * 1000)
    else:
        shutil.rmtree(moved / "cache")
    if mishap == "unwritable":
        (moved / "cache").touch()
    with Collection(moved) as collection:
        collection.cache.put("shelf", {"key": b"value"})
        assert (collection.decision("note", "k1").value, collection.cache.get("shelf", "key")) == (
            "burnt",
            b"value",
        )


def test_an_emptied_database_is_not_taken_for_a_new_one(folder):
    (folder / "originals").mkdir()
    (folder / "collection.sqlite").write_bytes(b"")
    with pytest.raises(EstampageError, match="emptied"):
        Collection(folder)


def test_a_migration_backs_up_first(folder, monkeypatch):
    version = len(schema.MIGRATIONS)
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, ["UPDATE decisions SET kind = 'remark'"]])
    with Collection(folder) as collection:
        assert collection.decision("remark", "k1").value == "burnt"
    with closing(sqlite3.connect(folder / f"collection.format{version}.backup")) as backup:
        assert backup.execute("SELECT kind FROM decisions").fetchall() == [("note",)]
        assert backup.execute("PRAGMA user_version").fetchone() == (version,)


def test_a_failed_migration_changes_nothing(folder, monkeypatch):
    before = (folder / "collection.sqlite").read_bytes()
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, ["DELETE FROM decisions", "NONSENSE"]])
    with pytest.raises(EstampageError, match="Cannot open"):
        Collection(folder)
    assert (folder / "collection.sqlite").read_bytes() == before


def test_a_newer_collection_is_refused_untouched(folder):
    with closing(sqlite3.connect(folder / "collection.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 999")
    shutil.rmtree(folder / "cache")
    before = files_of(folder)
    with pytest.raises(EstampageError, match="newer Estampage"):
        Collection(folder, create=True)
    assert files_of(folder) == before
