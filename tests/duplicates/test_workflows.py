from itertools import groupby

import cv2
import numpy as np
import pytest

from estampage import accept, remove
from estampage.collection import kinds, pair_subject
from estampage.errors import EstampageError
from estampage.workflows.duplicates.links import decide_duplicate, side_by_side
from estampage.workflows.duplicates.reports import duplicate_overlay
from estampage.workflows.duplicates.results import stored_duplicates
from estampage.workflows.duplicates.search import find_duplicates, find_picture
from estampage.workflows.joins.search import find_joins
from estampage.workflows.scans.edits import merge
from estampage.workflows.scans.outlines import correct_outlines

EXPECTED = {("enlarged", "old1"): "same", ("left", "old2"): "contained", ("old2", "right"): "contains"}


def relations(pairs):
    return {(pair.a.fragment, pair.b.fragment): pair.relation for pair in pairs}


def scan(collection, name):
    return collection.fragment(name).scans[0]


def test_duplicates_are_verified_and_lead_their_lists(library):
    search = find_duplicates(library, top=3)
    assert relations(search.best_pairs()) == EXPECTED
    lists = {id_: list(found) for id_, found in groupby(search.lists(), lambda one: one.a.fragment)}
    assert [len(found) for found in lists.values()] == [3] * 7
    assert lists["old1"][0].b.fragment == "enlarged"
    assert {one.b.fragment for one in lists["old2"][:2]} == {"left", "right"}
    assert [one.relation for one in lists["old3"]] == [""] * 3
    assert len(stored_duplicates(library).best_pairs()) == 3


def test_a_book_is_checked_against_all(library):
    search = find_duplicates(library, book="new")
    assert {one.a.fragment for one in search.lists()} == {"enlarged", "left", "right"}
    assert relations(search.best_pairs())["right", "old2"] == "contained"
    with pytest.raises(EstampageError, match="new, old"):
        find_duplicates(library, book="newer")


def test_a_book_is_known_by_any_title_and_by_the_ids(library, prints):
    prints.put(library, "b00007", prints.hand_copy(3))
    prints.put(library, "9", prints.hand_copy(4), book="合補")
    assert relations(find_duplicates(library, book="合补", method="learned").best(2)) == {
        ("b00007", "old3"): "same",
        ("9", "old4"): "same",
    }


def test_results_are_read_as_those_of_joins_are(library, tmp_path):
    assert stored_duplicates(library) is None
    for results in (find_duplicates(library), stored_duplicates(library)):
        assert relations(results.best(3)) == EXPECTED
        assert (results.between("OLD2", "left").relation, results.between("left", "old2").relation) == (
            "contains",
            "contained",
        )
        results.write_table(str(tmp_path / "d.csv"))
        assert "left,old2," in (tmp_path / "d.csv").read_text("utf-8")
    decide_duplicate(library, "left", "old2", "accepted")
    assert ("left", "old2") not in relations(results.best())
    assert relations(results.best(statuses=["accepted"])) == {("left", "old2"): "contained"}
    results.write_report(str(tmp_path / "d.html"), count=1)
    assert (tmp_path / "d.html").read_text("utf-8").count('class="facts"') == 1


def test_removed_scans_blank_pages_and_a_fragments_own_scans_are_left_out(library, prints):
    find_duplicates(library)
    remove(library, "left")
    merge(library, ["old1", "enlarged"])
    blank = prints.put(library, "blank", np.full((200, 200), 255, np.uint8))
    search = find_duplicates(library)
    assert relations(search.best_pairs()) == {("old2", "right"): "contains"}
    assert [one.key for one in search.blank] == [blank.key]
    assert len(stored_duplicates(library).best_pairs()) == 1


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
    known, new = (find_picture(library, f"{tmp_path}/{name}.png") for name in ("known", "new"))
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
    assert stored_duplicates(library).between("old1", "enlarged").scale_note == ""


def test_a_verdict_is_logged_with_its_pose_and_can_be_withdrawn(library):
    left, whole = scan(library, "left").key, scan(library, "old2").key
    decide_duplicate(library, left, whole, "accepted")
    logged = library.decision(kinds.DUPLICATE, pair_subject(whole, left)).value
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
    assert stored_duplicates(library).between("left", "old2").status == "rejected"


def test_a_person_may_link_what_the_pictures_do_not_show_but_no_pose_is_invented(library):
    decide_duplicate(library, "old3", "old4", "accepted")
    (logged,) = library.decisions(kinds.DUPLICATE)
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
    assert library.decisions(kinds.DUPLICATE) == []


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
        return find_joins(library, book="new", pictures_only=True).between("left", "right")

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
