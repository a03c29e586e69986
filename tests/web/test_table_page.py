import json
import math
from dataclasses import astuple
from itertools import combinations
from urllib.parse import urlencode

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from pypdf import PdfReader

from estampage.collection.outlines import scan_outlines, scan_picture
from estampage.collection.verdicts import read_verdicts
from estampage.imaging.geometry import Pose
from estampage.joins.seams.completing import meeting_marks_mm
from estampage.workflows.joins.options import join_requests
from estampage.workflows.joins.preparing import prepare
from estampage.workflows.joins.queue import stored_joins
from estampage.workflows.light_table.tables import delete_light_table, light_tables
from estampage.workflows.pairs.verdicts import accept_join, retract_join
from estampage.workflows.scans.add import add
from estampage.workflows.scans.edits import describe_scans


@pytest.fixture
def join(searched):
    return max(stored_joins(searched).best(4), key=lambda join: join.measures["length_mm"])


def lay(visit, collection, *posed):
    pieces = [{"scan": scan.key, "part": 0, "pose": astuple(pose)} for scan, pose in posed]
    tab = visit(collection, "table?" + urlencode({"name": "trial", "lay": json.dumps(pieces)}))
    expect(tab.locator(".piece")).to_have_count(len(posed))
    return tab


def saved(tab, collection):
    """The pose of each scan on the table, once it is saved."""
    expect(tab.get_by_text("Saved", exact=True)).to_be_visible()
    return {piece["scan"]: Pose(*piece["pose"]) for piece in light_tables(collection)[0]["pieces"]}


def ring(collection, scan):
    return scan_outlines(collection, scan).outlines[0].points_mm


def off_mm(join, b_to_a):
    points = join.b_to_a.inverse().apply(join.seam_mm)
    return np.linalg.norm(b_to_a.apply(points) - join.seam_mm, axis=1).mean()


def test_pieces_lie_at_true_scale_and_can_be_measured(visit, searched, tmp_path):
    scan = searched.scans()[0]
    picture = Image.fromarray(scan_picture(searched, scan).grey)
    picture.resize((2 * picture.width, 2 * picture.height)).save(tmp_path / "finer.png")
    add(searched, tmp_path / "finer.png", dpi=2 * scan.dpi)
    tab = visit(searched, "table")
    tab.click(scan.label, ".picker")
    tab.get_by_label("Find a piece").fill("finer")
    tab.keys("Enter")
    expect(tab.locator(".piece")).to_have_count(2)
    first, second = (image.bounding_box() for image in tab.locator(".piece image").all())
    assert first["width"] == pytest.approx(second["width"], rel=0.02)
    assert abs(first["x"] - second["x"]) > first["width"] or abs(first["y"] - second["y"]) > first["height"]
    assert not tab.unlabelled()

    tab.keys("m")  # The search has handed the keyboard back.
    middle = first["y"] + first["height"] / 2
    tab.drag((first["x"], middle), (first["x"] + first["width"], middle), on_screen=True)
    measured = float(tab.locator(".measure text").last.text_content().removesuffix(" mm"))
    assert measured == pytest.approx(np.ptp(ring(searched, scan)[:, 0]) + 2, abs=0.6)


def test_drag_turn_nudge_undo_and_reload(visit, searched, join):
    tab, key = lay(visit, searched, (join.a, Pose()), (join.b, join.b_to_a)), join.a.key
    centre = ring(searched, join.a).mean(axis=0)
    tab.drag(centre, centre + np.array([-6, 4]))
    dragged = saved(tab, searched)
    assert astuple(dragged[key]) == pytest.approx((0, -6, 4), abs=0.2)
    assert astuple(dragged[join.b.key]) == pytest.approx(astuple(join.b_to_a))

    tab.keys("ArrowRight", "Shift+ArrowDown")
    assert astuple(saved(tab, searched)[key]) == pytest.approx(np.add(astuple(dragged[key]), (0, 0.1, 1)))
    tab.keys("]", "Shift+]")
    assert math.degrees(saved(tab, searched)[key].angle) == pytest.approx(2.75)

    knob, piece = (tab.locator(part).bounding_box() for part in (".handle circle", ".selected path"))
    x, y = knob["x"] + knob["width"] / 2, knob["y"] + knob["height"] / 2
    px, py = piece["x"] + piece["width"] / 2, piece["y"] + piece["height"] / 2
    tab.drag((x, y), (px + (py - y) / 2, py + (x - px) / 2), on_screen=True)
    assert math.degrees(saved(tab, searched)[key].angle) == pytest.approx(92.75, abs=2)
    tab.keys("Control+z")
    assert math.degrees(saved(tab, searched)[key].angle) == pytest.approx(2.75)

    tab.keys("Control+Shift+z", "i")
    tab.get_by_label("Contrast").fill("2")
    tab.get_by_label("Opacity").fill("0.5")
    tab.get_by_role("link", name="Collection").click()
    tab.get_by_role("link", name="Light table").click()
    expect(tab.locator(".piece")).to_have_count(2)
    tab.reload()
    expect(tab.locator(".piece image").first).to_have_css("filter", "invert(1) contrast(2)")
    expect(tab.locator(".piece image").first).to_have_css("opacity", "0.5")
    assert len(light_tables(searched)) == 1


def test_the_view_opens_fitted_zooms_about_the_pointer_and_pans(visit, searched, join):
    tab = lay(visit, searched, (join.a, Pose()))
    piece, stage = (tab.locator(part).bounding_box() for part in (".piece", ".stage"))
    assert max(piece[side] / stage[side] for side in ("width", "height")) > 0.7
    probe = ring(searched, join.a).mean(axis=0) + np.array([(5, 5), (15, 5)])
    before = tab.on_screen(probe)
    tab.mouse.move(*before[0])
    unzoomed = tab.locator(".scale-bar").get_attribute("style")
    tab.mouse.wheel(0, -200)
    expect(tab.locator(".scale-bar")).not_to_have_attribute("style", unzoomed)
    tab.drag((182, 120), (212, 110), on_screen=True)
    after = tab.on_screen(probe)
    assert after[0] == pytest.approx(before[0] + (30, -10), abs=1.5)
    assert after[1, 0] - after[0, 0] > 1.2 * (before[1, 0] - before[0, 0])


def test_a_piece_snaps_and_the_join_is_recorded_exported_and_undone(visit, searched, join):
    tab = lay(visit, searched, (join.a, Pose()), (join.b, Pose(0.02, 2.5, -2) @ join.b_to_a))
    tab.locator(".laid button").last.click()
    with tab.expect_request("**/api/tables"):
        tab.click("Snap")
    before = saved(tab, searched)[join.b.key]
    tab.keys("ArrowRight")
    assert saved(tab, searched)[join.b.key].x_mm == pytest.approx(before.x_mm + 0.1)
    tab.click("Record as a join")
    expect(tab.locator("dialog li")).to_contain_text("They touch.")
    tab.answer("Record", note="by eye")
    [verdict] = read_verdicts(searched)
    assert verdict.touching and verdict.step.note == "by eye"
    assert off_mm(join, verdict.b_to_a) < 1.5
    expect(tab.locator(".seam-list li")).to_contain_text("Accepted · tester · by eye")

    tab.click("Export")
    expect(tab.get_by_label("Caption")).to_have_value(f"{join.a.label}+{join.b.label}")
    tab.get_by_label("Caption").fill("Plate 7")
    expect(tab.locator(".preview img")).to_have_attribute("alt", "Plate 7")
    with tab.expect_download() as download:
        tab.answer("Export", form="pdf")
    assert download.value.suggested_filename == "trial.pdf"
    assert "Plate 7" in PdfReader(download.value.path()).pages[0].extract_text()
    tab.keys("Control+z")
    expect(tab.locator(".seam-list li")).to_contain_text("Not on record")
    assert not read_verdicts(searched)
    tab.keys("Control+Shift+z")
    expect(tab.locator(".seams .accepted").first).to_be_attached()
    retract_join(searched, join.a.fragment, join.b.fragment)
    tab.come_back()
    expect(tab.locator(".seam-list li")).to_contain_text("Retracted")


def test_pieces_that_lie_apart_are_a_distant_join(visit, searched, join):
    tab = lay(visit, searched, (join.a, Pose()), (join.b, Pose(0, 120, 0)))
    tab.click("Record as a join")
    expect(tab.locator("dialog li")).to_contain_text("A distant join")
    tab.answer("Record")
    [verdict] = read_verdicts(searched)
    assert not verdict.touching and astuple(verdict.b_to_a) == pytest.approx((0, 120, 0))


def test_a_stretch_of_edge_brings_its_partner_into_place(visit, searched, join):
    tab = lay(visit, searched, (join.a, Pose(0.5, 10, 0)))
    tab.keys("e")
    tab.drag(*Pose(0.5, 10, 0).apply(join.seam_mm[[0, -1]]))
    expect(tab.locator(".piece.ghost")).to_have_attribute("aria-label", join.b.label)
    tab.keys("j")
    expect(tab.locator(".piece.ghost")).not_to_have_attribute("aria-label", join.b.label)
    tab.keys("k")
    expect(tab.locator(".piece.ghost")).to_have_attribute("aria-label", join.b.label)
    tab.keys("y")
    poses = saved(tab, searched)
    assert off_mm(join, poses[join.a.key].inverse() @ poses[join.b.key]) < 1.5


def test_an_edge_is_searched_by_eem_and_a_refused_option_can_be_put_right(visit, searched, join):
    tab = lay(visit, searched, (join.a, Pose()))
    tab.keys("e")
    tab.drag(*join.seam_mm[[0, -1]])
    tab.get_by_label("Method").select_option("eem")
    expect(tab.get_by_text("of edges that EEM found")).to_be_visible()
    for samples, found in (("7", "Nothing found"), ("8", join.b.label)):
        tab.get_by_label("Samples", exact=True).fill(samples)
        tab.keys("Tab")
        expect(tab.locator("section", has_text="Partners of this edge").last).to_contain_text(found)
    assert join_requests(searched)[0].options.paper.samples == 8
    assert not tab.unlabelled()


def test_turning_over_mirrors_the_group_and_shows_the_reverse(amend, visit, searched, join, tmp_path):
    Image.fromarray(scan_picture(searched, join.a).grey[:, ::-1]).save(tmp_path / "back.png")
    [back] = add(searched, tmp_path / "back.png", dpi=join.a.dpi).added
    amend(searched, back.key, side="reverse")
    amend(searched, back.key, fragment=join.a.fragment)
    tab = lay(visit, searched, (join.a, Pose()), (join.b, Pose(0, 90, 0)))
    tab.keys("f")
    picture = tab.get_by_role("img", name=f"{join.a.fragment}反")
    expect(picture).to_be_visible()
    image, outline, bare = (
        one.bounding_box()
        for one in (picture.locator("image"), picture.locator("path"), tab.locator(".bare"))
    )
    assert bare["x"] < outline["x"] and image["x"] + image["width"] / 2 == pytest.approx(
        outline["x"] + outline["width"] / 2, abs=4
    )
    assert picture.locator("image").evaluate("image => image.getScreenCTM().a") > 0


def test_two_tabs_on_one_table_follow_each_other_or_keep_both_versions(visit, searched, join):
    first = lay(visit, searched, (join.a, Pose()))
    first.keys("Control+a", "ArrowLeft")
    saved(first, searched)
    second = visit(searched, "table")
    second.click(join.b.label, ".picker")
    expect(second.locator(".piece")).to_have_count(2)
    saved(second, searched)
    first.come_back()
    expect(first.locator(".piece")).to_have_count(2)
    second.keys("Delete")
    expect(second.locator(".piece")).to_have_count(1)
    saved(second, searched)
    first.keys("Shift+ArrowLeft")
    first.told("yours is kept as trial ′")
    assert {table["name"]: len(table["pieces"]) for table in light_tables(searched)} == {
        "trial": 1,
        "trial ′": 2,
    }


def test_no_edit_is_lost_while_the_server_is_away_even_if_the_tab_is_closed(visit, searched, join):
    tab = lay(visit, searched, (join.a, Pose()))
    with tab.server_away():
        tab.keys("Control+a", "Shift+ArrowLeft")
        expect(tab.get_by_text("Not saved")).to_be_visible()
        tab.keys("Shift+ArrowLeft")
        expect(tab.locator("#away")).to_contain_text("does not answer")
    assert saved(tab, searched)[join.a.key].x_mm == pytest.approx(-2)
    with tab.server_away():
        tab.keys("Shift+ArrowLeft")
        expect(tab.get_by_text("Not saved")).to_be_visible()
        tab.close()
    tab = visit(searched, "table")
    assert saved(tab, searched)[join.a.key].x_mm == pytest.approx(-3) and len(light_tables(searched)) == 1

    delete_light_table(searched, light_tables(searched)[0]["id"])
    tab.keys("Control+a", "Shift+ArrowLeft")
    tab.told("has been deleted")
    assert not light_tables(searched)
    tab.click("Keep as a new table")
    assert saved(tab, searched)[join.a.key].x_mm == pytest.approx(-4)


def test_groups_stay_whole_as_pieces_are_added_or_kept(visit, searched, join):
    far = next(scan for scan in searched.scans() if scan.key not in (join.a.key, join.b.key))
    accept_join(searched, join.b, far, held := Pose(0.1, 400, 0), touching=False)
    tab = lay(visit, searched, (join.a, Pose()), (far, Pose(1, 0, 150)))
    tab.click(join.b.label, ".picker")
    expect(tab.locator(".piece")).to_have_count(3)
    poses = saved(tab, searched)
    assert astuple(poses[join.b.key].inverse() @ poses[far.key]) == pytest.approx(astuple(held), abs=1e-6)

    tab.keys("e")
    tab.drag(*join.seam_mm[[0, -1]])
    tab.locator(".partners button", has_text=join.b.label).click()
    expect(tab.get_by_role("img", name=join.b.label)).to_have_class("piece ghost")
    tab.keys("y")
    poses = saved(tab, searched)
    assert off_mm(join, poses[join.b.key]) < 1.5
    assert astuple(poses[join.b.key].inverse() @ poses[far.key]) == pytest.approx(astuple(held), abs=1e-6)


def test_a_piece_whose_scale_has_changed_is_recorded_only_once_it_is_laid_anew(visit, searched, join):
    tab = lay(visit, searched, (join.a, Pose()), (join.b, Pose(0, 120, 0)))
    describe_scans(searched, [join.b], dpi=2 * join.b.dpi)
    tab.click("Record as a join")
    tab.told("has changed since it was laid")
    tab.locator(".laid button", has_text="Scale changed").click()
    tab.keys("Shift+ArrowRight")
    tab.click("Record as a join")
    tab.answer("Record")
    [verdict] = read_verdicts(searched)
    assert astuple(verdict.b_to_a) == pytest.approx((0, 121, 0))


def test_labels_never_print_over_each_other(visit, searched):
    scans = searched.scans()[:7]
    tab = lay(visit, searched, *((scan, Pose(0, *-ring(searched, scan).max(axis=0))) for scan in scans))
    boxes = [label.bounding_box() for label in tab.locator(".labels text:visible").all()]
    assert len(boxes) == len(scans)
    for a, b in combinations(boxes, 2):
        spans = (("x", "width"), ("y", "height"))
        shared = [min(a[at] + a[size], b[at] + b[size]) - max(a[at], b[at]) for at, size in spans]
        assert min(shared) <= 4  # A box includes the text's halo.


def test_clicking_a_half_sign_tries_the_pieces_that_have_carving_there(visit, searched):
    prepared = prepare(searched)

    def meeting_mm(join):
        a, b = (prepared.rows.row_of(one.key) for one in (join.a, join.b))
        return meeting_marks_mm(prepared.library, a, prepared.library, b, join.b_to_a)

    join = max(stored_joins(searched).best(5), key=lambda one: len(meeting_mm(one)))
    tab = lay(visit, searched, (join.a, Pose()))
    tab.keys("h")
    tab.mouse.click(*tab.on_screen(meeting_mm(join)[len(meeting_mm(join)) // 2]))
    expect(tab.get_by_role("heading", name="The other half of this sign")).to_be_visible()
    tab.locator(".partners button", has_text=join.b.label).click()
    expect(tab.get_by_role("img", name=join.b.label)).to_have_class("piece ghost")
