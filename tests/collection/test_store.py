import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from estampage.collection import Collection, Scan, kinds, schema
from estampage.errors import EstampageError
from estampage.messages import Message

SCAN = Scan("k1", "合集007", "0" * 64 + ".png", "007.png", 300.0, aliases=("乙8079",))


def note(collection, column, text):
    with collection.step(Message("Note")):
        collection.decide(kinds.METADATA, f"k1 {column}", text)


@pytest.fixture
def folder(tmp_path):
    with Collection(tmp_path / "甲骨 bones", create=True) as collection:
        collection.put_scans([SCAN])
        note(collection, "state", "burnt")
    return collection.folder


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_step_with_a_bad_value_leaves_nothing(folder):
    with Collection(folder) as collection:
        before = collection.scans(), collection.history()
        with pytest.raises(EstampageError, match="not a valid value"), collection.step(Message("Two things")):
            collection.decide(kinds.REMOVED, "k1", True)
            collection.decide(kinds.SCALE, "k1", {"dpi": float("nan"), "source": "person"})
        assert (collection.scans(), collection.history()) == before


def test_nothing_is_decided_outside_a_step(folder):
    with Collection(folder) as collection, pytest.raises(RuntimeError):
        collection.decide(kinds.REMOVED, "k1", True)


def test_writers_at_once_lose_nothing(folder):
    def decide(number):
        with Collection(folder) as collection:
            note(collection, number, "seen")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(decide, range(24)))
    with Collection(folder) as collection:
        assert set(collection.fragment("合7").metadata) == {"state", *map(str, range(24))}


@pytest.mark.parametrize("mishap", ["deleted", "garbled", "unwritable"])
def test_the_decisions_outlive_a_move_and_the_cache(folder, tmp_path, mishap):
    moved = folder.rename(tmp_path / "elsewhere")
    if mishap == "garbled":
        (moved / "cache").mkdir(exist_ok=True)
        (moved / "cache" / "cache.sqlite").write_bytes(b"rubbish" * 1000)
    else:
        shutil.rmtree(moved / "cache", ignore_errors=True)
    if mishap == "unwritable":
        (moved / "cache").touch()
    with Collection(moved) as collection:
        assert collection.fragment("合7").metadata == {"state": "burnt"}


@pytest.mark.parametrize("create", [False, True])
def test_an_emptied_database_is_not_taken_for_a_new_one(folder, create):
    (folder / "originals").mkdir()
    (folder / "collection.sqlite").write_bytes(b"")
    with pytest.raises(EstampageError, match="emptied"):
        Collection(folder, create=create)


def test_a_new_collection_does_not_adopt_a_user_s_folders(tmp_path):
    (tmp_path / "models" / "joins").mkdir(parents=True)
    with pytest.raises(EstampageError, match="has a folder models"):
        Collection(tmp_path, create=True)


def test_a_migration_backs_up_first(folder, monkeypatch):
    version = len(schema.MIGRATIONS)
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, ["UPDATE steps SET author = 'new'"]])
    with Collection(folder) as collection:
        assert collection.history()[0].author == "new"
    with closing(sqlite3.connect(folder / f"collection.format{version}.backup")) as backup:
        assert backup.execute("SELECT DISTINCT author FROM steps").fetchall() == [("",)]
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
    shutil.rmtree(folder / "cache", ignore_errors=True)
    before = files_of(folder)
    with pytest.raises(EstampageError, match="newer Estampage"):
        Collection(folder, create=True)
    assert files_of(folder) == before
