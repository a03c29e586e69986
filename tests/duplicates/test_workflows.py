import cv2
import numpy as np
import pytest

from estampage import accept, remove
from estampage.collection import pair_subject
from estampage.errors import EstampageError
from estampage.workflows.duplicates.candidates import stored_duplicates
from estampage.workflows.duplicates.links import decide_duplicate, side_by_side
from estampage.workflows.duplicates.reports import duplicate_overlay
from estampage.workflows.duplicates.search import find_duplicates, find_picture
from estampage.workflows.joins.search import find_joins
from estampage.workflows.scans.outlines import correct_outlines

EXPECTED = {("enlarged", "old1"): "same", ("left", "old2"): "contained", ("old2", "right"): "contains"}


def relations(pairs):
    return {(pair.a.fragment, pair.b.fragment): pair.relation for pair in pairs}


def scan(collection, name):
    return collection.fragment(name).scans[0]


def stages_of_a_search(collection):
    totals = {}
    find_duplicates(collection, progress=lambda stage, _, total: totals.update({stage: total}))
    return totals


def test_duplicates_are_verified_and_lead_their_lists(library):
    search = find_duplicates(library, top=3)
    assert relations(search.best_pairs()) == EXPECTED
    lists = {found[0].a.fragment: found for found in search.lists()}
    assert {len(found) for found in lists.values()} == {3}
    assert lists["old1"][0].b.fragment == "enlarged"
    assert {one.b.fragment for one in lists["old2"][:2]} == {"left", "right"}
    assert [one.relation for one in lists["old3"]] == [""] * 3
    assert len(stored_duplicates(library, verified=True)) == 3


def test_a_book_is_checked_against_all(library):
    search = find_duplicates(library, book="new")
    assert {found[0].a.fragment for found in search.lists()} == {"enlarged", "left", "right"}
    assert relations(search.best_pairs())["right", "old2"] == "contained"
    with pytest.raises(EstampageError, match="new, old"):
        find_duplicates(library, book="newer")


def test_finished_work_is_skipped_and_a_new_scan_is_found(library, prints):
    assert stages_of_a_search(library)["Describing"] == 7
    assert set(stages_of_a_search(library)) == {"Retrieving"}
    prints.put(library, "drawn", prints.hand_copy(3))
    later = stages_of_a_search(library)
    assert (later["Describing"], later["Indexing"]) == (1, 1)
    assert relations(find_duplicates(library).best_pairs())["drawn", "old3"] == "same"


def test_a_damaged_index_is_made_again(library):
    find_duplicates(library)
    (index,) = library.cache.folder.glob("duplicates-*.index")
    index.write_bytes(index.read_bytes()[:1000])
    assert relations(find_duplicates(library).best_pairs()) == EXPECTED


def test_removed_scans_blank_pages_and_a_fragments_own_scans_are_left_out(amend, library, prints):
    find_duplicates(library)
    remove(library, "left")
    amend(library, scan(library, "enlarged").key, fragment="old1")
    blank = prints.put(library, "blank", np.full((200, 200), 255, np.uint8))
    search = find_duplicates(library)
    assert relations(search.best_pairs()) == {("old2", "right"): "contains"}
    assert [one.key for one in search.blank] == [blank.key]
    assert len(stored_duplicates(library, verified=True)) == 1


def test_a_corrected_outline_is_followed(library):
    find_duplicates(library)
    correct_outlines(library, scan(library, "old1"), [[[200, 200], [400, 200], [400, 420], [200, 420]]])
    assert relations(find_duplicates(library).best_pairs())["enlarged", "old1"] == "contains"


def test_a_picture_is_looked_up_without_being_added(library, prints, tmp_path):
    for name, grey in (
        ("known", prints.moved(prints.hand_copy(4), degrees=90)[0]),
        ("new", prints.rubbing(9)),
    ):
        cv2.imwrite(tmp_path / f"{name}.png", grey)
    known, new = (find_picture(library, tmp_path / f"{name}.png") for name in ("known", "new"))
    assert (known[0].b.fragment, known[0].relation, known[0].scale_note) == ("old4", "same", "")
    assert new
    assert not any(one.relation for one in new)
    assert len(library.scans()) == 7


def test_a_mismatch_of_scale_is_pointed_out_until_it_is_put_right(amend, library, prints):
    pairs = {pair.a.fragment: pair for pair in find_duplicates(library).best_pairs()}
    assert pairs["enlarged"].size_ratio == pytest.approx(0.8, abs=0.01)
    assert "enlarged is at 31" in pairs["enlarged"].scale_note
    assert pairs["left"].scale_note == ""
    amend(library, scan(library, "enlarged").key, dpi=prints.dpi * 1.25)
    assert stored_duplicates(library, scan=scan(library, "old1").key)[0].scale_note == ""


def test_a_verdict_is_logged_with_its_pose_and_can_be_withdrawn(library):
    left, whole = scan(library, "left").key, scan(library, "old2").key
    decide_duplicate(library, left, whole, "accepted")
    logged = library.decision("duplicate", pair_subject(whole, left)).value
    assert [logged[name] for name in ("verdict", "a", "b", "relation")] == [
        "accepted",
        left,
        whole,
        "contained",
    ]
    assert np.degrees(np.arctan2(logged["b_to_a"][3], logged["b_to_a"][0])) == pytest.approx(-10, abs=1)

    decide_duplicate(library, whole, left, "rejected")
    assert ("left", "old2") not in relations(find_duplicates(library).best_pairs())
    decide_duplicate(library, "left", "old2", None)
    assert relations(find_duplicates(library).best_pairs()) == EXPECTED
    library.undo()
    assert stored_duplicates(library, scan=left)[0].verdict == "rejected"


def test_a_person_may_link_what_the_pictures_do_not_show_but_no_pose_is_invented(library):
    decide_duplicate(library, "old3", "old4", "accepted")
    (logged,) = library.decisions("duplicate")
    assert (logged.value["verdict"], logged.value["b_to_a"]) == ("accepted", None)


def test_impossible_verdicts_are_refused(library):
    accept(library, "left", "right", distant=True)
    for a, b, verdict, message in [
        ("old1", "old1", "accepted", "itself"),
        ("old1", "old2", None, "Nothing has been decided"),
        ("old1", "old2", "maybe", "accepted, rejected or"),
        ("left", "right", "accepted", "both a join and"),
    ]:
        with pytest.raises(EstampageError, match=message):
            decide_duplicate(library, a, b, verdict)
    assert library.decisions("duplicate") == []


def test_an_older_scan_bears_witness_to_a_join(library, prints):
    find_duplicates(library)
    (found,) = side_by_side(library)
    turns = {scan(library, "left").key: -10, scan(library, "right").key: 15}
    assert ({found.a, found.b}, found.witness) == (set(turns), scan(library, "old2").key)
    in_a, in_b = (
        prints.moved(prints.rubbing(2), degrees=turns[key])[1] @ [300, 300, 1] for key in (found.a, found.b)
    )
    assert np.reshape(found.b_to_a, (2, 3)) @ in_b == pytest.approx(in_a[:2], abs=4)
    decide_duplicate(library, "left", "old2", "rejected")
    assert side_by_side(library) == []


def test_a_witnessed_join_reaches_the_join_list_and_names_its_witness(library):
    def between():
        return find_joins(library, book="new").between("left", "right")

    alone = between()
    find_duplicates(library)
    witnessed = between()
    assert witnessed.witness == "old2"
    assert witnessed.probability > 0.9
    assert alone is None or (not alone.witness and alone.score < witnessed.score - 5)


def test_pieces_far_apart_in_an_older_scan_are_no_join(amend, library, prints):
    remove(library, "right")
    prints.put(library, "far", prints.rubbing(2, np.s_[360:]))
    assert relations(find_duplicates(library).best_pairs())["far", "old2"] == "contained"
    assert side_by_side(library) == []


def test_the_overlay_lays_the_two_on_each_other(library):
    pair = next(one for one in find_duplicates(library).best_pairs() if one.relation == "same")
    laid = duplicate_overlay(library, pair, longest_px=300)
    assert laid.a.shape == laid.b.shape == laid.both.shape[:2]
    assert np.corrcoef(laid.a.ravel(), laid.b.ravel())[0, 1] > 0.95
    black, coloured = laid.both.max(axis=2) < 90, np.ptp(laid.both, axis=2) > 130
    assert black.sum() > 3 * coloured.sum()
