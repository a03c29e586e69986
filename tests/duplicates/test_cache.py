"""No answer depends on what was searched before."""

import shutil

import cv2
import pytest

from estampage import add, remove
from estampage.collection import Collection
from estampage.duplicates import index, polar, search
from estampage.duplicates.polar import PolarMethod
from estampage.workflows.duplicates import partners
from estampage.workflows.duplicates.results import stored_duplicates
from estampage.workflows.duplicates.search import (
    check_duplicates,
    find_duplicates,
    find_picture,
)
from estampage.workflows.duplicates.stored import searched_as_it_is
from estampage.workflows.scans.edits import merge, rename
from estampage.workflows.scans.outlines import correct_outlines


@pytest.fixture(autouse=True)
def as_if_large(monkeypatch):
    """A trained index, and a whole search that looks less far than a book's."""
    monkeypatch.setattr(index, "EXACT_BELOW", 1000)
    monkeypatch.setattr(search, "POINTS_SAMPLED_PER_SCAN", 400)
    monkeypatch.setattr(search, "EXAMINED", (1, 50))
    monkeypatch.setattr(search, "POINTS_TO_EXAMINE", 6000)


def rows(candidates):
    return [(one.a.key, one.b.key, one.label, one.score, one.b_to_a_px) for one in candidates]


def answers(collection):
    return rows(find_duplicates(collection).lists()), rows(stored_duplicates(collection).best())


def fresh_answers(collection, tmp_path):
    shutil.copytree(collection.folder, tmp_path / "fresh", ignore=shutil.ignore_patterns("cache"))
    with Collection(tmp_path / "fresh") as fresh:
        return answers(fresh)


def key_of(collection, name):
    return collection.fragment(name).scans[0].key


def test_after_any_edits_the_answers_are_those_of_a_fresh_cache(amend, library, prints, tmp_path):
    square = [[[200, 200], [400, 200], [400, 420], [200, 420]]]
    find_duplicates(library)
    prints.put(library, "drawn", prints.hand_copy(3))
    correct_outlines(library, library.scan(key_of(library, "old1")), square)
    remove(library, "right")
    find_duplicates(library)
    library.undo()
    remove(library, "old4")
    amend(library, key_of(library, "left"), dpi=300)
    merge(library, ["old3", "drawn"])
    find_duplicates(library, book="new")
    assert answers(library) == fresh_answers(library, tmp_path)


def test_a_book_or_a_picture_changes_no_later_answer(library, prints, tmp_path, monkeypatch):
    monkeypatch.setattr(
        polar, "FEWEST_PAIRED", 3
    )  # So that wrong pairs far down a list are laid together too.
    before = answers(library)
    deeper = find_duplicates(library, book="new").best()
    assert {frozenset(row[:2]) for row in rows(deeper)} - {frozenset(row[:2]) for row in before[1]}
    find_duplicates(library, book="new", method="dhf")
    cv2.imwrite(tmp_path / "loose.png", prints.hand_copy(4))
    find_picture(library, tmp_path / "loose.png")
    assert rows(stored_duplicates(library).best()) == before[1]
    assert answers(library) == before


@pytest.mark.parametrize("asked", [{}, {"book": "new"}, {"method": "dhf"}])
def test_what_was_searched_comes_back_when_the_cache_is_deleted(library, asked):
    assert stored_duplicates(library) is None
    find_duplicates(library, **asked)
    before = rows(stored_duplicates(library).best())
    shutil.rmtree(library.cache.folder)
    assert before and rows(stored_duplicates(library).best()) == before


def test_the_order_of_adding_changes_no_answer(library, tmp_path):
    with Collection(tmp_path / "backwards", create=True) as backwards:
        for key in reversed(library.scan_keys()):
            scan = library.scan(key)
            path = shutil.copy(library.original_path(scan.original), tmp_path / f"{scan.fragment}.png")
            add(backwards, path, dpi=scan.dpi, medium=scan.medium)
        assert answers(backwards) == answers(library)


def test_a_check_searches_only_where_the_collection_has_changed(library, prints):
    def stages():
        seen = set()
        check_duplicates(library, progress=lambda stage, *_: seen.add(stage))
        return seen

    find_duplicates(library, book="new")
    assert ("Searching" in stages(), stages()) == (True, set())
    rename(library, "old1", "another name")
    assert searched_as_it_is(library)
    prints.put(library, "drawn", prints.hand_copy(3))
    assert "Describing" in stages()
    assert stored_duplicates(library).between("drawn", "old3").relation == "same"


def test_stored_pairs_go_with_the_outline_that_they_rest_on(library):
    find_duplicates(library)
    correct_outlines(library, library.scan(key_of(library, "old1")), [[[200, 200], [400, 200], [400, 420]]])
    assert stored_duplicates(library).between("old1", "enlarged") is None
    library.undo()
    assert stored_duplicates(library).between("old1", "enlarged").relation == "same"


def test_only_new_scans_are_described_and_no_pair_is_examined_twice(library, prints, monkeypatch):
    find_duplicates(library)
    with monkeypatch.context() as idle:
        for owner, name in (
            (PolarMethod, "describe"),
            (PolarMethod, "vectors"),
            (partners, "examine_in_order"),
        ):
            idle.setattr(owner, name, None)
        assert len(find_duplicates(library).best_pairs()) == 3
    prints.put(library, "drawn", prints.hand_copy(3))
    totals = {}
    results = find_duplicates(library, progress=lambda stage, _, total: totals.update({stage: total}))
    assert (totals["Describing"], results.between("drawn", "old3").relation) == (1, "same")


def test_a_damaged_cache_is_made_again(library):
    before = answers(library)
    for path in library.cache.folder.glob("*/duplicate-*/*/*"):
        content = path.read_bytes()
        path.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))
    assert answers(library) == before


def test_a_missing_original_is_named_and_passed_over(library, tmp_path):
    earlier = find_duplicates(library)
    library.original_path(library.scan(key_of(library, "left")).original).unlink()
    earlier.write_report(tmp_path / "d.html")
    ((lost, reason),) = find_duplicates(library).unreadable
    assert lost.fragment == "left" and lost.file in reason
    assert answers(library) == fresh_answers(library, tmp_path)


@pytest.mark.filterwarnings("ignore")
def test_a_cluster_gives_the_same_result(library, tmp_path, monkeypatch):
    from distributed import LocalCluster

    with (
        LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        monkeypatch.context() as here,
    ):
        here.setattr(PolarMethod, "align", None)
        here.setattr(PolarMethod, "describe", None)
        find_duplicates(library, scheduler=cluster.scheduler_address)
    assert rows(stored_duplicates(library).best()) == fresh_answers(library, tmp_path)[1]
