import json
import os
import pickle
import random
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from estampage.cache import Cache, Index, Key, Shelf, pack_json
from estampage.cache import files as cache_files
from estampage.cache import rows as cache_rows
from estampage.errors import EstampageError

AREAS = Shelf("areas", 1, pack_json, json.loads, per_scan=True)
BLOBS = Shelf("blobs", 1, bytes, bytes, flushed=False)
LIBRARY = Index("library", 1)


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path / "緩存")


def test_an_entry_is_found_only_with_its_inputs_settings_and_version(cache):
    cache.open(AREAS, "model").put({Key.of("007", 300): 1.5})
    assert cache.open(AREAS, "model").get(Key.of("007", 300)) == 1.5
    assert cache.open(AREAS, "model").get(Key.of("7", 300)) is None
    assert cache.open(AREAS, "model").get(Key.of("007", 600)) is None
    assert cache.open(AREAS, "tuned").get(Key.of("007", 300)) is None
    assert cache.open(replace(AREAS, version=2), "model").get(Key.of("007", 300)) is None


def test_fetch_computes_once_and_answers_alike_both_times(cache):
    answers = iter([(1, 2)])
    assert [cache.open(AREAS).fetch(Key.of("a"), lambda: next(answers)) for _ in range(2)] == [[1, 2]] * 2


def test_superseded_entries_settings_versions_and_scans_are_dropped(cache):
    shelf, old, new = replace(AREAS, keep=2), Key.of("a", 1), Key.of("a", 2)
    for age, model in enumerate(["first", "second", "third"]):
        cache.open(shelf, model).put({old: 1})
        os.utime(max(cache.folder.glob("scans/areas/*"), key=os.path.getmtime), (age, age))
    assert [cache.open(shelf, model).get(old) for model in ("first", "second", "third")] == [None, 1, 1]

    entries = cache.open(replace(shelf, version=2))
    entries.put({old: 1, Key.of("b"): 2, Key.of("a b"): 3})
    entries.put({new: 4})
    assert len(list(cache.folder.glob("scans/areas/*"))) == 1
    assert entries.missing([old, new]) == [old]
    assert (cache.keep_scans({"a"}), entries.subjects()) == (2, {"a"})
    entries.keep_only(set())
    assert entries.subjects() == set()


@pytest.mark.parametrize("in_collection", [True, False])
def test_what_an_older_version_left_goes_but_nothing_of_the_users(tmp_path, in_collection):
    cache = Cache(tmp_path / "cache")
    older = {"cache.sqlite", "thumbnails/ab/c.jpg", f"joins-{'0' * 16}/codes", f"duplicates-{'0' * 12}.index"}
    older.add("scans/sign-vectors/1/vectors")
    others = {"downloads/a.jpg", "signs-of-mine.npz", "scans/areas/mine/notes.txt"}
    for name in {*older, *others, f"signs-{'0' * 24}.npz", *["../collection.sqlite"] * in_collection}:
        (cache.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (cache.folder / name).touch()
    cache.open(AREAS).put({Key.of("a"): 1})
    files = (path for path in cache.folder.rglob("*") if path.is_file() and path.name != "entries.sqlite")
    assert {path.relative_to(cache.folder).as_posix() for path in files} == others | (
        set() if in_collection else older
    )


@pytest.mark.parametrize("seed", range(40))
def test_damage_never_gives_a_wrong_value_and_is_repaired(cache, seed):
    chance, entries = random.Random(seed), cache.open(BLOBS)
    values = {Key.of(str(number)): chance.randbytes(chance.choice([9, 900, 9000])) for number in range(40)}
    right = {key.subject: value for key, value in values.items()}
    entries.put(values)
    (path,) = cache.folder.glob("entries/*/*/*")
    size = path.stat().st_size
    with path.open("r+b") as file:
        file.seek(chance.choice([0, chance.randrange(8192), chance.randrange(size)]))
        if seed % 3:
            file.write(chance.choice([bytes, chance.randbytes])(chance.choice([50, 4096, size])))
        else:
            file.truncate()
    if seed % 2:
        cache.verify()
    assert entries.get_many(values).items() <= right.items()
    assert {key.subject: entries.fetch(key, lambda key=key: values[key]) for key in values} == right
    cache.verify()
    entries.put({key: values[key] for key in entries.missing(values)})
    assert (cache.verify(), entries.get_many(values)) == ([], right)


def test_verify_names_a_shelf_with_a_zeroed_value_and_keeps_the_rest(cache):
    entries = cache.open(BLOBS)
    entries.put({Key.of("a"): b"one", Key.of("b"): b"two"})
    with sqlite3.connect(next(cache.folder.glob("entries/*/*/*"))) as connection:
        connection.execute("UPDATE entries SET value = zeroblob(3) WHERE subject = 'a'")
    connection.close()
    assert (cache.verify(), entries.subjects(), cache.verify()) == (["blobs"], {"b"}, [])


def holding(content):
    return lambda: [{"rows": content}]


def test_an_index_is_built_once_for_its_inputs_and_what_is_mapped_stays_as_it_was(cache):
    index = cache.index(LIBRARY)
    first = index.fetch(1, lambda: [{"rows": b"old", "codes": np.arange(3)}, {"codes": np.arange(2)}])
    mapped = np.frombuffer(pickle.loads(pickle.dumps(first)).read("codes"), int)
    assert index.fetch(1, holding(b"never built")) == first
    second = index.fetch(2, holding(b"new"))
    assert (index.get(1), index.get(2), index.last()) == (None, second, second)
    assert (mapped.tolist(), second.read("rows"), "codes" in second) == ([0, 1, 2, 0, 1], b"new", False)
    assert index.fetch(1, holding(b"old")).stamp == first.stamp != second.stamp


def test_a_build_that_is_cut_short_leaves_the_last_one(cache):
    def stopped():
        yield {"rows": b"half"}
        raise KeyboardInterrupt

    index = cache.index(LIBRARY)
    first = index.fetch(1, holding(b"whole"))
    with pytest.raises(KeyboardInterrupt):
        index.fetch(2, stopped)
    assert (index.last(), len(list(first.folder.glob("*.bin")))) == (first, 1)


@pytest.mark.parametrize("damage", [bytes(6), b"abc", None])
def test_a_damaged_file_is_missing(cache, damage, monkeypatch):
    monkeypatch.setattr(cache_files, "ALWAYS_CHECKED_BYTES", 0)
    files = cache.index(LIBRARY)
    first = files.fetch(1, holding(b"abcdef"))
    (path,) = first.folder.glob("*.bin")
    path.unlink() if damage is None else (path.write_bytes(damage), os.utime(path, (1, 1)))
    assert (files.last(), cache.verify(), cache.verify()) == (None, ["library"], [])
    assert files.fetch(1, holding(b"abcdef")).read("rows") == b"abcdef"


def test_a_copied_cache_is_sound(cache, tmp_path):
    cache.index(LIBRARY).fetch(1, holding(b"abc"))
    shutil.copytree(cache.folder, tmp_path / "copy", copy_function=shutil.copy)
    assert Cache(tmp_path / "copy").index(LIBRARY).last().read("rows") == b"abc"


def test_a_file_that_cannot_be_deleted_yet_goes_later(cache, monkeypatch):
    def refuse(path, **_):
        raise PermissionError

    files = cache.index(LIBRARY)
    files.fetch(1, holding(b"old"))
    with monkeypatch.context() as windows:
        windows.setattr(Path, "unlink", refuse)
        newest = files.fetch(2, holding(b"new"))
    assert (files.last().read("rows"), len(list(newest.folder.glob("*.bin")))) == (b"new", 2)
    assert (cache.verify(), len(list(newest.folder.glob("*.bin")))) == ([], 1)


def test_a_full_disk_is_still_read_and_new_results_last_for_the_run(cache, monkeypatch):
    def write(folder, rows, *, flushed, write=cache_rows.write):
        if folder.is_relative_to(full):
            raise OSError("disk full")
        write(folder, rows, flushed=flushed)

    entries, files, full = cache.open(AREAS), cache.index(LIBRARY), cache.folder
    entries.put({Key.of("a"): 1})
    files.fetch(1, holding(b"ab"))
    monkeypatch.setattr(cache_rows, "write", write)
    entries.put({Key.of("b"): 2})
    files.fetch(2, holding(b"abc"))
    assert entries.get_many([Key.of("a"), Key.of("b")]) == {"a": 1, "b": 2}
    assert files.last().read("rows") == b"abc"
    assert Cache(cache.folder).index(LIBRARY).last().read("rows") == b"ab"

    full = cache.folder.anchor
    assert entries.fetch(Key.of("c"), lambda: 3) == 3
    with pytest.raises(EstampageError, match="disk full"):
        entries.put({Key.of("c"): 3})


def test_threads_and_processes_write_at_once(cache):
    script = """if True:
        import pickle, sys
        from estampage.cache import Key
        entries, files = pickle.loads(bytes.fromhex(sys.argv[1]))
        for number in range(10):
            entries.put({Key.of(f"{sys.argv[2]}{number}"): b"x"})
            files.fetch([sys.argv[2], number], lambda: [{"rows": files.last().read("rows")}, {"rows": b"x"}])
    """
    entries, files = cache.open(BLOBS), cache.index(LIBRARY)
    files.fetch("first", holding(b""))
    sent = pickle.dumps((entries, files)).hex()
    processes = [subprocess.Popen([sys.executable, "-c", script, sent, name]) for name in "ab"]

    def work(number):
        entries.put({Key.of(str(number)): b"x"})
        files.fetch(number, lambda: [{"rows": files.last().read("rows")}, {"rows": b"x"}])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(20)))
    assert [process.wait() for process in processes] == [0, 0]
    assert (len(entries.subjects()), files.last().read("rows")) == (40, b"x" * 40)
