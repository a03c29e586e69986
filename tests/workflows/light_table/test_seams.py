"""The record of a seam is true wherever it is shown, and the gate keeps it so."""

from dataclasses import replace

import docx
import numpy as np
import pytest

import estampage
from estampage import EstampageError
from estampage.collection import Collection
from estampage.collection.assemblies import Placement, assemblies
from estampage.collection.outlines import remember_outlines, scan_outlines
from estampage.collection.verdicts import JoinRecord
from estampage.imaging.geometry import Outline, Pose
from estampage.signs.catalogue import box_polygon
from estampage.web.candidates import verdict_card
from estampage.workflows.exporting.note import write_note
from estampage.workflows.exporting.plates import draw_plate
from estampage.workflows.light_table.arrangements import record_arrangement
from estampage.workflows.light_table.seams import measure_seams
from estampage.workflows.pairs.verdicts import accept_join, defer_join, reject_join
from estampage.workflows.scans.edits import describe_scans
from estampage.workflows.signs.edits import add_sign

PLACES = {"A": Pose(), "B": Pose(0, 13, 0), "C": Pose(0, 0, 13), "D": Pose(0, 13, 13)}


def square(start, end):
    return np.array([[start, start], [end, start], [end, end], [start, end]], float)


def outline_as(collection, id_, outline):
    [scan] = collection.scans_of(id_)
    remember_outlines(collection, [(scan, replace(scan_outlines(collection, scan), outlines=(outline,)))])


@pytest.fixture
def tiles(empty, save):
    """Four pieces, outlined as squares that `PLACES` lays two by two, a millimetre apart."""
    estampage.add(empty, [save(f"scans/{id_}.png", number) for number, id_ in enumerate(PLACES)], dpi=300)
    for id_ in PLACES:
        outline_as(empty, id_, Outline(square(8, 20)))
    return empty


def as_placed(collection, a, b):
    return collection.scans_of(a)[0], collection.scans_of(b)[0], PLACES[a].inverse() @ PLACES[b]


def laid(collection, places):
    scans = {id_: collection.scans_of(id_)[0] for id_ in places}
    return [
        Placement(one, scan_outlines(collection, one).outlines[0], places[id_]) for id_, one in scans.items()
    ]


def note_text(collection, pieces, folder):
    write_note(collection, pieces, folder / "note.docx")
    return "\n".join(one.text for one in docx.Document(folder / "note.docx").paragraphs)


def test_a_deferral_ends_when_other_joins_unite_the_pair(tiles, tmp_path):
    defer_join(tiles, *as_placed(tiles, "A", "B"), note="ask Lin")
    for pair in ("AC", "CD", "DB"):
        accept_join(tiles, *as_placed(tiles, *pair))
    seam = measure_seams(tiles, laid(tiles, PLACES))[0]
    assert (seam.status, seam.step, seam.through_others) == ("accepted", None, True)
    assert {one.status for one in JoinRecord(tiles).verdicts} == {"accepted"}
    text = note_text(tiles, laid(tiles, PLACES), tmp_path)
    assert "A and B are joined through other pieces." in text and "ask Lin" not in text
    tiles.undo()
    assert measure_seams(tiles, laid(tiles, PLACES))[0].step.note == "ask Lin"


def test_a_verdict_keeps_the_note_of_the_deferral_that_it_ends(tiles):
    for pair in ("AB", "CD", "AC"):
        defer_join(tiles, *as_placed(tiles, *pair), author="Lin", note="see the reverse")
    assert accept_join(tiles, *as_placed(tiles, "A", "B"), author="Lin").note == "see the reverse"
    step = reject_join(tiles, *as_placed(tiles, "C", "D"), author="Bo", note="no")
    assert step.note == "see the reverse (Lin) / no"
    pieces = laid(tiles, {id_: PLACES[id_] for id_ in "AC"})
    assert record_arrangement(tiles, pieces, author="Lin").note == "see the reverse"


def test_no_neighbouring_join_closes_a_rejected_seam(tiles):
    for pair in ("AC", "BD"):
        accept_join(tiles, *as_placed(tiles, *pair))
    estampage.reject(tiles, "A", "B", note="two hands")
    with pytest.raises(EstampageError, match=r"edge to edge, against “Reject A\+B · two hands”"):
        accept_join(tiles, *as_placed(tiles, "C", "D"))
    assert (
        "A and B lie edge to edge, but were rejected as a join."
        in draw_plate(tiles, laid(tiles, PLACES)).notes
    )
    estampage.retract_join(tiles, "A", "B")
    accept_join(tiles, *as_placed(tiles, "C", "D"))
    with pytest.raises(EstampageError, match="edge to edge"):
        estampage.reject(tiles, "A", "B")
    estampage.reject(tiles, "A", "D")  # They meet only at a corner.


def test_the_table_the_plate_and_the_note_give_one_seam_the_same_numbers(tiles, tmp_path):
    pieces = laid(tiles, {"A": Pose(0.6), "B": Pose(0.6) @ Pose(0.05, 11, 0)})
    [seam] = measure_seams(tiles, pieces)
    [overlap], [length] = seam.warnings("A", "B"), seam.measure_words()
    for dpi in (40, 300):
        plate = draw_plate(tiles, pieces, dpi=dpi)
        assert overlap in plate.notes
        assert plate.faces[0].overlaps[0].area_mm2 == pytest.approx(seam.contact.overlap_mm2)
    text = note_text(tiles, pieces, tmp_path)
    assert overlap in text and length in text


def test_a_note_shows_the_pieces_as_they_lie_and_says_if_that_is_not_on_record(tiles, tmp_path):
    accept_join(tiles, *as_placed(tiles, "A", "B"))
    text = note_text(tiles, laid(tiles, {"A": Pose(), "B": Pose(0, 0, 13)}), tmp_path)
    assert text.startswith("A proposed join, not yet decided: A, B") and "not as they lie here" in text
    with pytest.raises(EstampageError, match="two different fragments"):
        note_text(tiles, laid(tiles, {"A": Pose()}), tmp_path)


def test_duplicates_are_never_a_note(tiles, link, tmp_path):
    accept_join(tiles, *as_placed(tiles, "A", "C"))
    link(tiles, *(scan.key for scan in as_placed(tiles, "A", "B")[:2]))
    for export in (
        lambda: estampage.export_note(tiles, ["A", "B"], tmp_path / "note.docx"),
        lambda: note_text(tiles, laid(tiles, {id_: PLACES[id_] for id_ in "ABC"}), tmp_path),
    ):
        with pytest.raises(EstampageError, match="A and B are duplicates"):
            export()


def test_a_piece_in_a_hole_is_recorded_and_drawn_there(tiles):
    outline_as(tiles, "A", Outline(square(0, 28), (square(7, 21),)))
    pieces = laid(tiles, {"B": Pose(), "A": Pose(), "C": Pose(0, 21, 0)})
    record_arrangement(tiles, pieces)
    assert [(one.status, one.contact.overlap_mm2) for one in measure_seams(tiles, pieces)] == [
        ("accepted", 0)
    ] * 2
    [face] = draw_plate(tiles, pieces, dpi=100).faces
    alpha = face.layers[1].rgba[..., 3]
    assert not face.overlaps and (alpha[len(alpha) // 2, len(alpha) // 2], alpha[10, 10]) == (0, 255)


def test_a_scale_changes_for_a_whole_group_or_is_refused(tiles, tmp_path):
    a, b, b_to_a = as_placed(tiles, "A", "B")
    accept_join(tiles, a, b, b_to_a)
    with pytest.raises(EstampageError, match=r"A\+B would not fit"):
        describe_scans(tiles, [b], dpi=400)
    (tmp_path / "dpi.csv").write_text("id,dpi\nB,400\n")
    summary = estampage.add(tiles, [tmp_path / "dpi.csv"])
    assert "would not fit" in str(summary.failures) and tiles.scan(b.key).dpi == 300
    (tmp_path / "dpi.csv").write_text("id,dpi\nA,600\nB,600\n")
    assert not estampage.add(tiles, [tmp_path / "dpi.csv"]).failures
    [(first, second)] = assemblies(tiles)
    assert (first.pose.inverse() @ second.pose).x_mm == pytest.approx(13 / 2)


def test_a_book_s_scale_changes_only_if_its_joins_stay_true(tiles):
    accept_join(tiles, *as_placed(tiles, "A", "B"))
    a, b, c, d = tiles.scans()
    with pytest.raises(EstampageError, match="would not fit"):
        describe_scans(tiles, [], dpi=600, rest_of_book=[b, c, d])
    assert {scan.dpi for scan in tiles.scans()} == {300}
    describe_scans(tiles, [], dpi=600, rest_of_book=[a, b, c, d])
    [(first, second)] = assemblies(tiles)
    assert (first.pose.inverse() @ second.pose).x_mm == pytest.approx(13 / 2)
    describe_scans(tiles, [a], dpi=600)  # Set for it alone, so that the book's next change passes it over.
    with pytest.raises(EstampageError, match="would not fit"):
        describe_scans(tiles, [], dpi=300, rest_of_book=[a, b, c, d])


def test_a_deferred_pose_does_not_outlive_a_change_of_scale(tiles):
    a, b, b_to_a = as_placed(tiles, "A", "B")
    defer_join(tiles, a, b, b_to_a)
    describe_scans(tiles, [b], dpi=400)
    with pytest.raises(EstampageError, match="its pose is unknown"):
        estampage.accept(tiles, "A", "B")


def test_a_join_is_not_imported_onto_another_scale(tiles, tmp_path):
    accept_join(tiles, *as_placed(tiles, "A", "B"))
    estampage.export_decisions(tiles, tmp_path / "mine.json")
    with Collection(tmp_path / "theirs", create=True) as theirs:
        for id_, dpi in (("A", 300), ("B", 600)):
            estampage.add(theirs, [tmp_path / "scans" / f"{id_}.png"], dpi=dpi)
        imported = estampage.import_files(theirs, tmp_path / "mine.json")
        assert "would not fit" in str(imported.conflicts) and not JoinRecord(theirs).verdicts


def test_a_join_that_an_older_version_tore_has_no_pose_and_is_reported(tiles, monkeypatch):
    a, b, b_to_a = as_placed(tiles, "A", "B")
    accept_join(tiles, a, b, b_to_a)
    with monkeypatch.context() as patch:
        patch.setattr("estampage.collection.rules._torn_joins", lambda _: [])
        describe_scans(tiles, [b], dpi=400)
    assert not assemblies(tiles) and "would not fit" in str(estampage.check(tiles))
    describe_scans(tiles, [b], dpi=300)
    assert assemblies(tiles)


def test_a_card_warns_of_the_rejected_seam_that_it_would_close(tiles):
    for pair in ("AC", "BD"):
        accept_join(tiles, *as_placed(tiles, *pair))
    estampage.reject(tiles, "A", "B")
    defer_join(tiles, *as_placed(tiles, "C", "D"))
    card = verdict_card(tiles, JoinRecord(tiles).verdicts[-1])
    assert card["warnings"] == ["A and B lie edge to edge, but were rejected as a join."]


def test_read_signs_whose_places_do_not_run_on_are_joined_by_the_wording_in_the_note_too(tiles, tmp_path):
    for id_, labels in (("A", "癸巳卜"), ("B", "賓貞旬")):
        estampage.set_transcription(tiles, id_, {"A": "癸巳卜…", "B": "…賓貞旬"}[id_])
        for row, label in enumerate(labels):
            box = box_polygon(120, 100 + 45 * row, 160, 140 + 45 * row)
            add_sign(tiles, tiles.scans_of(id_)[0], box, label=label)
    under, above = (laid(tiles, {"A": Pose(), "B": Pose(0, 0, y)}) for y in (13, -13))
    [[placed], [worded]] = (measure_seams(tiles, pieces)[0].text for pieces in (under, above))
    assert (placed.by_place, worded.by_place) == (True, False)
    assert "癸巳卜｜賓貞旬　[AB]" in note_text(tiles, under, tmp_path)
    assert f"{worded.text}　[AB, by the wording alone]" in note_text(tiles, above, tmp_path)
