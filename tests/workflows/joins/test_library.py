"""The library holds the present pieces, whatever was prepared before."""

import pickle
import shutil
from collections import Counter

import numpy as np
import pytest

from estampage import add, remove
from estampage.collection import Collection, outlines
from estampage.joins.edges.encoder import CODE_STEP
from estampage.workflows.duplicates.results import stored_duplicates
from estampage.workflows.joins import library_files
from estampage.workflows.joins.groundwork import read_and_check_duplicates
from estampage.workflows.joins.preparing import as_last_prepared, prepare
from estampage.workflows.scans.edits import rename
from estampage.workflows.signs.requested import requested_scans


def contents(prepared):
    rows, library = prepared.rows, prepared.library
    named = [[rows.texts[number] for number in column] for column in (rows.fragment, rows.book)]
    return prepared.stamp, named, rows.scan.tolist(), library.codes.tobytes(), library.inks.tobytes()


def seeds(prepared):
    return prepared.finder.seeds(prepared.library.edge_codes(0), np.arange(len(prepared.rows)) > 0).tolist()


def totals(work, collection):
    seen = {}
    work(collection, progress=lambda title, _, total: seen.update({title: total}))
    return seen


@pytest.fixture
def pictures(simulated):
    return sorted(simulated[0].glob("sim*"))


def test_neither_the_order_of_adding_nor_the_cache_changes_the_library(pictures, tmp_path, monkeypatch):
    monkeypatch.setattr(library_files, "SMALLEST_INDEX_CODES", 1)
    with (
        Collection(tmp_path / "grown", create=True) as grown,
        Collection(tmp_path / "at once", create=True) as whole,
    ):
        add(whole, pictures[:7], dpi=200)
        add(grown, pictures[4:8], dpi=200)
        prepare(grown)
        remove(grown, pictures[7].stem)
        add(grown, pictures[:4], dpi=200)
        assert totals(prepare, grown)["Encoding edges"] == 4
        expected = contents(prepare(whole)), seeds(prepare(whole))
        assert (contents(prepare(grown)), seeds(prepare(grown))) == expected
        assert contents(pickle.loads(pickle.dumps(prepare(grown)))) == expected[0]
        shutil.rmtree(grown.cache.folder, ignore_errors=True)
        assert (as_last_prepared(grown), contents(prepare(grown))) == (None, expected[0])


def test_a_new_name_leaves_the_pieces_and_a_new_side_or_scale_does_not(searched, amend):
    before, (one, other, third) = prepare(searched), searched.scans()[:3]
    rows = [before.rows.row_of(scan.key) for scan in (one, other, third)]
    rename(searched, one.fragment, "zzz")
    assert (totals(prepare, searched), prepare(searched).stamp) == ({}, before.stamp)
    amend(searched, other.key, side="reverse")
    amend(searched, third.key, dpi=250)
    assert {row: scan.fragment for row, scan in before.unchanged_scans(searched, rows).items()} == {
        rows[0]: "zzz"
    }
    assert totals(prepare, searched)["Encoding edges"] == 2
    after = prepare(searched)
    assert np.flatnonzero(after.rows.stamp != before.rows.stamp).tolist() == sorted(rows[1:])
    placed = [bool(one.library.shell_places["plastron"][rows[1]]) for one in (before, after)]
    assert placed == [True, False], "a reverse has no place on the shell"


def test_a_large_index_is_extended_and_still_finds_each_code(pictures, tmp_path, monkeypatch):
    monkeypatch.setattr(library_files, "SMALLEST_INDEX_CODES", 1)
    monkeypatch.setattr(library_files, "QUICKLY_INDEXED_CODES", 1)
    monkeypatch.setattr(library_files, "LARGEST_CHANGED_SHARE", 0.9)
    with Collection(tmp_path, create=True) as bones:
        add(bones, pictures[:8], dpi=200)
        prepare(bones)
        monkeypatch.setattr(library_files, "new_index", None)
        for gone, new in zip(pictures[:2], pictures[8:], strict=False):
            remove(bones, gone.stem)
            add(bones, new, dpi=200)
            finder = prepare(bones).finder
    numbers, codes = finder.code_numbers, finder.library.codes
    assert sorted(numbers[numbers >= 0]) == list(range(finder.library.starts[-1] // CODE_STEP))
    assert (numbers < 0).any()
    finder.index.nprobe = finder.index.nlist
    _, found = finder.index.search(codes / np.float32(127), 5)
    assert (numbers[found] == np.arange(len(codes))[:, None]).any(axis=1).mean() > 0.8


def test_the_groundwork_opens_each_picture_once_and_is_not_done_twice(pictures, tmp_path, monkeypatch):
    opened, open_picture = Counter(), outlines.open_picture
    with Collection(tmp_path, create=True) as bones:
        add(bones, pictures[:3], dpi=200)
        monkeypatch.setattr(
            outlines,
            "open_picture",
            lambda path, *page, **scale: opened.update([path]) or open_picture(path, *page, **scale),
        )
        read_and_check_duplicates(bones)
        assert list(opened.values()) == [1, 1, 1]
        assert requested_scans(bones) == set(bones.scan_keys())
        assert stored_duplicates(bones) is not None
        assert totals(read_and_check_duplicates, bones) == {}
        add(bones, pictures[3], dpi=200, medium="photograph")
        read_and_check_duplicates(bones)
        assert len(requested_scans(bones)) == 3
