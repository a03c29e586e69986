"""Hand copies of scans and of loose pictures. A plain rubbing has six strokes, from x = 10 to 19 mm."""

import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
from PIL import Image
from typer.testing import CliRunner

import estampage
from estampage import Collection, EstampageError, confirm_copy, draw_stroke, erase_strokes, hand_copy
from estampage.cli.main import app
from estampage.collection.wording import values_set
from estampage.copies.drawing import HandCopy
from estampage.workflows.copies import drawings
from estampage.workflows.copies.edits import copy_version
from estampage.workflows.scans.outlines import correct_outlines

SVG, INKSCAPE = "{http://www.w3.org/2000/svg}", "{http://www.inkscape.org/namespaces/inkscape}"
MARK = "Machine tracing, not confirmed"


def px(*points_mm):
    return (np.array(points_mm) * 300 / 25.4).tolist()


UPRIGHT, ON_IT = px((22, 12), (22, 26)), (22, 19)
"""A stroke where the rubbing has none, and a point of it."""


def is_drawn(copy, point_mm):
    return any(shapely.LineString(line).distance(shapely.Point(point_mm)) < 0.25 for _, line in copy.lines())


def run(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)


def words(path):
    return [text.text for text in ElementTree.parse(path).iter(f"{SVG}text")]


@pytest.fixture
def bones(empty, save):
    estampage.add(empty, [save("scans/12正.png", 2), save("scans/12反.png", 3)], dpi=300)
    return empty


def test_trace_writes_layers_at_natural_size_and_a_picture_in_the_same_frame(save, tmp_path):
    source = save("a & b.png", drawn_dpi=600, dpi=(600, 600))
    assert run("trace", source, "--out", tmp_path / "out").exit_code == 0
    root = ElementTree.parse(tmp_path / "out/a & b.svg").getroot()
    assert float(root.get("height").removesuffix("mm")) == pytest.approx(40, abs=0.05)
    assert root.get("viewBox").split()[3] + "mm" == root.get("height")
    layers = [one.get(f"{INKSCAPE}label") for one in root if one.get(f"{INKSCAPE}groupmode") == "layer"]
    assert layers == ["Outline", "Cracks and sutures", "Carved signs", "Caption"]
    assert words(tmp_path / "out/a & b.svg") == [MARK]
    rubbing, copy = (np.asarray(Image.open(path)) for path in (source, tmp_path / "out/a & b.png"))
    middle = np.s_[260:690, 250:430]
    assert copy.shape == rubbing.shape
    assert np.mean(rubbing[middle][copy[middle] < 100] > 128) > 0.85


def test_trace_names_what_fails_goes_on_and_spares_a_changed_file(save, tmp_path):
    save("in/good.png"), save("in/retouched.png")
    Image.new("L", (200, 200), 255).save(tmp_path / "in/blank.png")
    (tmp_path / "in/text.png").write_text("no picture")
    (tmp_path / "out").mkdir()
    (tmp_path / "out/retouched.svg").write_text("mine")
    result = run("trace", tmp_path / "in", "--out", tmp_path / "out")
    assert result.exit_code == 1
    for told in ("blank.png", "text.png", "retouched.svg", "Hand copies: 1.", "give --dpi"):
        assert told in result.output.replace("\n", "")
    assert (tmp_path / "out/retouched.svg").read_text() == "mine"
    assert words(tmp_path / "out/good.svg") == ["The scale is only assumed.", MARK]


def test_its_own_outputs_given_back_are_not_harmed(save, tmp_path):
    [traced] = estampage.trace_pictures(save("a.png"), tmp_path / "out")
    before = traced.png.read_bytes()
    [error] = estampage.trace_pictures(traced.png, tmp_path / "out")
    assert "its own tracing" in str(error) and traced.png.read_bytes() == before
    [error] = estampage.trace_pictures(traced.svg, tmp_path / "again")
    assert "SVG files cannot be read" in str(error)


def test_a_photograph_is_not_given_a_size_by_its_tag(save, tmp_path):
    [traced] = estampage.trace_pictures(save("a.png", dpi=(300, 300)), tmp_path / "out", medium="photograph")
    assert traced.scale_assumed
    assert traced.notes == ["Of a photograph, the machine draws only the outline."]


def test_edits_belong_to_one_side_and_are_undone(bones):
    assert is_drawn(hand_copy(bones, "12"), (14.5, 18.5))
    assert erase_strokes(bones, "12", px((14.5, 18.5)), 1)
    draw_stroke(bones, "12", UPRIGHT)
    obverse, reverse = hand_copy(bones, "12正"), hand_copy(bones, "12反")
    assert [is_drawn(obverse, point) for point in ((14.5, 18.5), (11, 18.1), ON_IT)] == [False, True, True]
    assert [is_drawn(reverse, point) for point in ((14.5, 18.5), ON_IT)] == [True, False]
    drew, erased = bones.history(2)
    assert values_set(bones, drew) == ["12正, stroke of the hand copy: a line of 2 points"]
    bones.undo(erased.id)
    assert all(is_drawn(hand_copy(bones, "12"), point) for point in ((14.5, 18.5), ON_IT))


def test_an_eraser_spares_other_layers_and_later_strokes(bones):
    draw_stroke(bones, "12", UPRIGHT, "cracks")
    steps = bones.history()
    assert not erase_strokes(bones, "12", px(ON_IT), layers=["signs"])
    assert bones.history() == steps
    erase_strokes(bones, "12", px(ON_IT))
    assert not is_drawn(hand_copy(bones, "12"), ON_IT)
    draw_stroke(bones, "12", UPRIGHT)
    assert is_drawn(hand_copy(bones, "12"), ON_IT)


@pytest.mark.parametrize(
    "line", [[], [(1, 2)], [(1, 2, 3), (4, 5, 6)], [(0, 0), (1e7, 0)], [(0, 0), (float("nan"), 5)]]
)
def test_a_bad_stroke_is_refused(bones, line):
    with pytest.raises(EstampageError, match=r"^(A|This) stroke"):
        draw_stroke(bones, "12", line)


def test_a_confirmed_copy_outlasts_the_model_the_cache_and_the_outline(bones, monkeypatch):
    draw_stroke(bones, "12", UPRIGHT)
    seen = copy_version(hand_copy(bones, "12"))
    confirm_copy(bones, "12", seen=seen)
    correct_outlines(bones, bones.scans_named("12正")[0], [px((6, 9), (24, 9), (24, 30), (6, 30))])
    bones.close()
    shutil.rmtree(bones.folder / "cache")
    monkeypatch.setattr(drawings, "trace", lambda *_: HandCopy.of([]))
    with Collection(bones.folder) as later:
        assert hand_copy(later, "12").confirmed
        assert copy_version(hand_copy(later, "12")) == seen
        estampage.unconfirm_copy(later, "12")
        assert len(hand_copy(later, "12").lines()) == 1
        estampage.reset_copy(later, "12")
        with pytest.raises(EstampageError, match="empty"):
            confirm_copy(later, "12")


def test_only_what_was_seen_is_confirmed(bones):
    seen = copy_version(hand_copy(bones, "12"))
    draw_stroke(bones, "12", UPRIGHT)
    with pytest.raises(EstampageError, match="changed since it was shown"):
        confirm_copy(bones, "12", seen=seen)
    confirm_copy(bones, "12")
    erase_strokes(bones, "12", px(ON_IT))
    assert not hand_copy(bones, "12").confirmed and not is_drawn(hand_copy(bones, "12"), ON_IT)
    bones.undo(bones.history(1)[0].id)
    assert hand_copy(bones, "12").confirmed and is_drawn(hand_copy(bones, "12"), ON_IT)


@pytest.mark.parametrize("confirmed", [False, True])
def test_edits_stay_on_the_picture_when_its_scale_changes(bones, amend, confirmed):
    draw_stroke(bones, "12", UPRIGHT)
    if confirmed:
        confirm_copy(bones, "12")
    amend(bones, bones.scans_named("12正")[0].key, dpi=400)
    copy = hand_copy(bones, "12")
    assert is_drawn(copy, np.multiply(ON_IT, 0.75)) and copy.confirmed == confirmed


def test_colleagues_edits_add_up_and_end_a_confirmation_that_had_not_seen_them(bones, tmp_path):
    with Collection(tmp_path / "theirs", create=True) as theirs:
        estampage.add(theirs, [tmp_path / "scans"], dpi=300)
        draw_stroke(bones, "12", UPRIGHT, author="first")
        confirm_copy(bones, "12", author="first")
        erase_strokes(theirs, "12", px((14.5, 18.5)), author="second")
        for giver, taker in ((bones, theirs), (theirs, bones)):
            estampage.export_decisions(giver, tmp_path / "sent.json")
            assert not estampage.import_files(taker, [tmp_path / "sent.json"]).conflicts
        copy = hand_copy(theirs, "12")
    assert copy_version(copy) == copy_version(hand_copy(bones, "12"))
    assert is_drawn(copy, ON_IT) and not is_drawn(copy, (14.5, 18.5)) and not copy.confirmed


def test_a_group_is_posed_and_marked_until_every_piece_is_confirmed(joined, tmp_path):
    path = tmp_path / "group.svg"
    assert run("export", "copy", joined.folder, "合集2235", "--out", path).exit_code == 0
    [outlines] = (one for one in ElementTree.parse(path).getroot() if one.get("id") == "outline")
    assert [one.get(f"{INKSCAPE}label") for one in outlines] == ["合集2235正", "乙補3283"]
    confirm_copy(joined, "合集2235")
    x1, _, x2, _ = estampage.export_copy(joined, "合集2235", path).box_mm
    assert x2 - x1 == pytest.approx(22 + 24, abs=1)
    assert MARK in words(path)
    assert estampage.export_copy(joined, "合集2235", path, alone=True).confirmed
    confirm_copy(joined, "乙補3283")
    estampage.export_copy(joined, "合集2235", path)
    assert MARK not in words(path)


def test_a_side_is_drawn_as_named_or_refused(joined, tmp_path):
    estampage.export_copy(joined, "合集2235反", tmp_path / "a.svg", alone=True, language="zh-Hans")
    assert words(tmp_path / "a.svg")[::2] == ["合集2235反", "机器摹写，未经确认"]
    with pytest.raises(EstampageError, match="no scan of that side for 乙補3283"):
        estampage.export_copy(joined, "合集2235反", tmp_path / "a.svg")
    with pytest.raises(EstampageError, match="no scan of that side for 乙補3283"):
        estampage.export_copy(joined, ["乙補3283", "合集2235反"], tmp_path / "a.svg")
    with pytest.raises(EstampageError, match="shows one side"):
        estampage.export_copy(joined, ["乙補3283正", "合集2235反"], tmp_path / "a.svg")
    with pytest.raises(EstampageError, match=r"ends in \.svg"):
        estampage.export_copy(joined, "007", tmp_path / "a.pdf")
