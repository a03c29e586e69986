import json
import re
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from estampage import FragmentSide, set_transcription
from estampage.collection import Collection, kinds
from estampage.collection.outlines import scan_outlines, scan_rim_mm
from estampage.imaging.simulate.photographs import photograph_bone
from estampage.messages import Message
from estampage.workflows.exporting.decisions import export_decisions
from estampage.workflows.joins.natural import ProposedEdge
from estampage.workflows.pairs.verdicts import reject_join
from estampage.workflows.scans import edits as scan_edits
from estampage.workflows.scans.add import add
from estampage.workflows.scans.entering import NewFragment, enter_fragments
from estampage.workflows.scans.outlines import mark_rim
from estampage.workflows.scans.pictures import MARGIN_MM

MARKUP = """<img src=x onerror="document.title='run'">&amp;{0}"""
DROP = """(files) => {
    const dataTransfer = new DataTransfer();
    for (const [name, bytes] of files) dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def ring_px(collection, scan):
    return scan_outlines(collection, scan).outlines[0].points_mm / scan.mm_per_px


def open_scan(visit, collection):
    scan = collection.scans()[0]
    tab = visit(collection, f"fragment?scan={scan.key}")
    expect(tab.locator("polygon.outline")).to_be_visible()
    return tab, scan


def test_files_dropped_on_an_empty_collection_are_added(visit, simulated, tmp_path):
    with Collection(tmp_path / "new", create=True) as collection:
        tab = visit(collection)
        expect(tab.get_by_text("This collection is empty")).to_be_visible()
        picture = list(min(simulated[0].glob("*.png"), key=lambda path: path.stat().st_size).read_bytes())
        tab.evaluate(DROP, [["7反.png", picture], ["broken.jpg", [1, 2, 3]]])
        tab.answer("Add", book="合集", dpi="200")
        expect(tab.locator("dialog")).to_contain_text("Added")
        expect(tab.locator("dialog li")).to_have_text("broken.jpg: the file is damaged or is not a picture")
        expect(tab.locator(".tiles li")).to_have_text(["合集7Reverse"])
        assert [(scan.file, scan.dpi) for scan in collection.scans()] == [("7反.png", 200)]


def test_a_folder_brings_its_table(visit, simulated, tmp_path):
    (folder := tmp_path / "scans").mkdir()
    for name in ("sim001.png", "sim002.png"):
        (folder / name).write_bytes((simulated[0] / name).read_bytes())
    (folder / "list.csv").write_text("file,id,dpi\nsim001.png,007,200\n")
    with Collection(tmp_path / "new", create=True) as collection:
        tab = visit(collection)
        with tab.expect_file_chooser() as chooser:
            tab.click("Add a folder")
        chooser.value.set_files(folder)
        tab.answer("Add")
        expect(tab.locator(".tiles strong")).to_have_text(["007", "sim002"])


def test_search_select_merge_and_undo(amend, visit, bones):
    scan_edits.rename(bones, "sim001", "合集 05549")
    amend(bones, bones.fragment("sim002").scans[0].key, metadata={"組類": "賓組"})
    tab, ids = visit(bones), ".tiles strong"
    for query, found in (("合集5549", "合集 05549"), ("宾组", "sim002")):
        tab.get_by_role("searchbox").fill(query)
        expect(tab.locator(ids)).to_have_text([found])
        tab.get_by_label(f"Select {found}").check()
    assert not tab.unlabelled()
    tab.click("Merge")
    tab.answer("Merge", kept="合集 05549")
    expect(tab.locator(ids)).to_have_text(["合集 05549"])
    expect(tab.locator(".tiles img")).to_have_count(2)
    tab.click("Undo", "header")
    expect(tab.locator(ids)).to_have_text(["sim002"])
    tab.click("Redo", "header")
    expect(tab.locator(ids)).to_have_text(["合集 05549"])


def test_a_whole_book_is_set_at_once_and_doubts_are_listed(amend, visit, bones):
    scan_edits.rename(bones, "sim001", "合集1")
    amend(bones, bones.fragment("合集1").scans[0].key, dpi=200, dpi_source="assumed")
    amend(bones, bones.fragment("合集1").scans[0].key, medium="photograph")
    tab = visit(bones, "collection?book=sim")
    tab.click("Edit the whole book")
    tab.answer("Save", side="reverse")
    tab.told("Set the side of")
    assert {scan.fragment for scan in bones.scans() if scan.side != "reverse"} == {"合集1"}
    tab.get_by_label("Book", exact=True).select_option("")
    tab.get_by_label("Show").select_option("scale")
    expect(tab.locator(".tiles li", has_text="合集1")).to_contain_text("A photograph has no natural size.")
    tab.get_by_role("link", name="合集1").click()
    expect(tab.locator(".callout")).to_have_text("A photograph has no natural size.")
    tab.click("The scale is right")
    expect(tab.locator(".callout")).to_be_hidden()
    assert bones.fragment("合集1").scans[0].dpi_source == "person"


def test_a_removed_scan_is_listed_and_restored(visit, bones):
    tab, scan = open_scan(visit, bones)
    tab.click("Remove this scan")
    tab.click("Back to the collection")
    tab.get_by_label("Show").select_option("removed")
    expect(tab.locator(".tiles strong")).to_have_text([scan.fragment])
    tab.go_back()
    expect(tab.get_by_text(f"{scan.label} has been removed")).to_be_visible()
    tab.click("Restore")
    expect(tab.locator("polygon.outline")).to_be_visible()


def test_long_lists_go_on_and_printed_numbers_are_corrected_in_a_row(visit, bones):
    read = replace(bones.scans()[0], fragment_key="", book="合集", id_doubt="unclear")
    for number in range(45):
        bones.put_scans(
            [replace(read, key=f"read{number}", fragment=f"page-{number}", id_guess=f"合集{number + 1}")]
        )
    tab = visit(bones, "collection?show=number")
    expect(tab.locator(".tiles li")).to_have_count(40)
    tab.get_by_label("Printed number").first.focus()
    with tab.slow_server():
        tab.keys("Enter")
        tab.keyboard.type("1反")
        tab.keys("Enter")
        tab.keyboard.type("77")
    expect(tab.get_by_role("status")).to_have_text("Found: 43")
    expect(tab.locator(":focus")).to_have_value("77")
    assert [scan.label for scan in bones.fragment("合集1").scans] == ["合集1", "合集1反"]
    tab.locator(".list-end").scroll_into_view_if_needed()
    expect(tab.locator(".tiles li")).to_have_count(43)
    tab.click("History", "header")
    tab.locator("dialog .list-end").scroll_into_view_if_needed()
    expect(tab.locator("dialog li")).to_have_count(48)


def test_ids_are_text_and_a_fragment_can_be_merged_and_split(visit, bones):
    tab, scan = open_scan(visit, bones)
    tab.click("Rename")
    tab.locator("dialog input").fill(MARKUP)
    tab.reload()
    tab.click("Rename")
    tab.answer("Save")
    expect(tab.locator("main h2")).to_have_text(MARKUP)
    tab.told(f"Rename sim001 to {MARKUP}")
    tab.click("Merge")
    tab.answer("Save", text="sim002")
    expect(tab.locator(".sides a")).to_have_count(2)
    assert not tab.unlabelled()
    tab.click("Split off")
    tab.answer("Save", text="alone")
    assert bones.scan(scan.key).fragment == "alone"

    tab.click("History", "header")
    expect(tab.locator("dialog li")).to_have_count(4)
    tab.click("Undo", "dialog")
    expect(tab.locator("main h2")).to_have_text(MARKUP)
    tab.click("Redo", "dialog")
    expect(tab.locator("main h2")).to_have_text("alone")
    assert not tab.locator("[onerror]").count() and tab.title() == "Collection · Estampage"


def test_an_outline_is_redrawn_in_part_or_whole_and_restored(visit, bones):
    tab, scan = open_scan(visit, bones)
    ring, area = ring_px(bones, scan), lambda: scan_outlines(bones, scan).outlines[0].area_mm2
    found, centre = area(), ring.mean(axis=0)
    tab.keys("o")
    tab.drag(ring[0], centre, ring[len(ring) // 4])
    expect(tab.button("Restore the found outline")).to_be_visible()
    assert 0.5 * found < area() < 0.95 * found

    (x1, y1), (x2, y2) = ring.min(axis=0), ring.max(axis=0)
    tab.drag((x1, y1), (x2, y1), (x2, y2), (x1, y2), (x1, y1 + 10))
    tab.settled()
    assert area() == pytest.approx((x2 - x1) * (y2 - y1) * scan.mm_per_px**2, rel=0.02)
    tab.click("Restore the found outline")
    expect(tab.button("Restore the found outline")).to_be_hidden()
    assert area() == found


def test_quick_marks_of_rim_queue_but_one_made_elsewhere_is_not_overwritten(visit, bones):
    tab, scan = open_scan(visit, bones)
    ring = ring_px(bones, scan)
    mark_rim(bones, scan, [ring[100:140].tolist()])
    tab.keys("r")
    tab.drag(ring[0], ring[60])
    tab.told("changed elsewhere")
    expect(tab.locator(".legend .rim:not(.proposed)")).to_have_count(1)
    with tab.slow_server():
        tab.drag(ring[0], ring[60])
        tab.drag(ring[160], ring[200])
    tab.settled()
    expect(tab.locator(".legend .rim:not(.proposed)")).to_have_count(3)
    assert len(scan_rim_mm(bones, scan)) == 3
    assert scan_rim_mm(bones, scan)[1][[0, -1]] == pytest.approx(ring[[0, 60]] * scan.mm_per_px, abs=0.6)


def test_proposed_rim_is_denied_or_marked(visit, bones, monkeypatch):
    scan = bones.scans()[0]
    edge = ProposedEdge("rim", ring_px(bones, scan)[:60].tolist())
    monkeypatch.setattr(
        "estampage.web.api.scans.proposed_edges", lambda *_: [] if scan_rim_mm(bones, scan) else [edge]
    )
    tab, _ = open_scan(visit, bones)
    tab.click("It has no natural rim")
    tab.told("has no natural rim")
    assert bones.decision(kinds.RIM, scan.key).value == []
    tab.click("Look for natural rim again")
    tab.click("Mark rim", ".legend")
    tab.settled()
    expect(tab.locator(".legend .rim")).to_have_text(re.compile("Natural rim, "))
    assert len(scan_rim_mm(bones, scan)) == 1


def test_two_points_on_a_ruler_set_the_scale(visit, bones):
    tab, scan = open_scan(visit, bones)
    tab.keys("m")
    tab.drag((20, 50), (220, 50))
    tab.answer("Save", mm="20")
    tab.told("Set the dpi of")
    assert (bones.scan(scan.key).dpi, bones.scan(scan.key).dpi_source) == (
        pytest.approx(254, abs=1.5),
        "person",
    )
    assert bones.scans()[1].dpi == 200


def test_a_tile_that_is_ticked_for_its_doubtful_scale_changes_only_the_doubted_scan(visit, bones):
    doubted, right = bones.scans()[:2]
    scan_edits.merge(bones, [right.key, doubted.key])
    scan_edits.describe_scans(bones, [doubted], medium="photograph")
    with bones.step(Message("Assume", {})):
        bones.decide(kinds.SCALE, doubted.key, {"dpi": 300.0, "source": "assumed"})
    tab = visit(bones, "collection?show=scale")
    tab.get_by_label(f"Select {right.fragment}").check()
    tab.click("Side, medium, scale")
    tab.answer("Save", dpi="500")
    assert [bones.scan(one.key).dpi for one in (doubted, right)] == [500, right.dpi]


def test_a_photograph_s_ruler_is_marked_and_given_its_length(visit, bones, tmp_path):
    photograph = photograph_bone(8, "grey", "bare")
    Image.fromarray(photograph.colour).save(tmp_path / "photo.jpg")
    [scan] = add(bones, tmp_path / "photo.jpg").added
    tab = visit(bones, f"fragment?scan={scan.key}")
    expect(tab.get_by_text("The marked stretch may be 50 mm.")).to_be_visible()
    expect(tab.locator("polyline.ruler")).to_have_count(1)
    expect(tab.button("The scale is right")).to_have_count(0)  # It would confirm the assumed one.
    expect(tab.locator(".scale-bar")).to_be_hidden()
    tab.get_by_role("button", name="Use the ruler's scale").click()
    expect(tab.locator(".scale-bar")).to_be_visible()
    assert bones.scan(scan.key).dpi == pytest.approx(photograph.dpi, rel=0.02)
    tab.click("Undo", "header")
    tab.click("Give its length")
    tab.answer("Save")
    expect(tab.locator("polyline.ruler")).to_have_count(0)
    assert bones.scan(scan.key).dpi == pytest.approx(photograph.dpi, rel=0.02)


def test_known_joins_come_in_and_decisions_go_out_and_are_dropped_back(visit, bones, tmp_path):
    reject_join(bones, *bones.scans()[2:4])
    export_decisions(bones, tmp_path / "theirs.json")
    bones.undo()
    tab = visit(bones)
    tab.click("Import and export", "header")
    with tab.expect_file_chooser() as chooser:
        tab.click("A list of known joins", "dialog")
    chooser.value.set_files({"name": "known.txt", "mimeType": "text/plain", "buffer": b"sim001+sim002\n"})
    tab.told("1 join marked as known")
    tab.evaluate(DROP, [["theirs.json", list((tmp_path / "theirs.json").read_bytes())]])
    tab.answer("Import")
    expect(tab.get_by_text("Imported:")).to_be_visible()
    tab.keys("Escape")
    tab.click("Import and export", "header")
    with tab.expect_download() as saved:
        tab.click("All decisions, for a colleague", "dialog")
    assert '"verdict": "known"' in json.dumps(json.loads(saved.value.path().read_bytes()))


def test_each_side_is_edited_shown_and_found_apart(visit, bones):
    set_transcription(bones, "sim001", "貞雨")
    tab, _ = open_scan(visit, bones)
    tab.click("Add the text of another side")
    tab.answer("Next", side="reverse")
    tab.answer("Save", text="王占曰吉\n婦井示", cell0="記事刻辭")
    expect(tab.get_by_role("region", name="Reverse")).to_contain_text("婦井示")
    expect(tab.get_by_role("region", name="Obverse").locator(".text")).to_have_text(["貞雨"])
    assert bones.fragment("sim001").side("reverse") == FragmentSide(
        "reverse", {"": ("王占曰吉", "婦井示")}, {"note": "記事刻辭"}
    )
    tab.click("Edit the text and notes: Obverse")
    set_transcription(bones, "sim001", "貞不雨")
    tab.locator("dialog [name=text]").fill("貞其雨")
    tab.click("Save", "dialog")
    expect(tab.locator("dialog")).to_contain_text("changed elsewhere")
    tab.keys("Escape")
    tab.get_by_role("link", name="← Collection").click()
    tab.get_by_role("searchbox").fill("记事")
    expect(tab.locator(".tiles strong")).to_have_text(["sim001"])


def test_a_fragment_without_a_picture_is_listed_opened_found_removed_and_restored(visit, bones):
    with bones.step(Message("Enter")):
        enter_fragments(bones, [NewFragment("合集7", [FragmentSide("obverse", {"": ("王占曰吉",)})])])
    tab = visit(bones, "texts?words=王占曰")
    tab.get_by_role("link", name="合集7").click()
    expect(tab.get_by_text("No picture yet")).to_be_visible()
    tab.click("Rename")
    tab.answer("Save", text="合集8")
    tab.get_by_role("link", name="← Collection").click()
    tab.get_by_label("Show").select_option("unscanned")
    expect(tab.locator(".tiles li")).to_have_text(["王占曰吉合集8No picture yet"])
    tab.get_by_role("link", name="合集8").click()
    tab.click("Remove")
    tab.click("Restore")
    expect(tab.get_by_role("region", name="Obverse")).to_contain_text("王占曰吉")


def test_ticked_fragments_are_merged_after_an_edit(visit, bones):
    tab = visit(bones)
    for id_ in ("sim001", "sim002"):
        tab.get_by_label(f"Select {id_}").check()
    tab.click("Side, medium, scale")
    tab.answer("Save", medium="copy")
    tab.told("Set the medium of")
    tab.click("Merge")
    tab.answer("Merge")
    assert len(bones.fragment("sim001").scans) == 2


def test_a_merge_that_is_refused_as_stale_can_be_confirmed_again(visit, bones):
    tab = visit(bones, "collection?query=第1片")
    for id_ in ("sim001", "sim010"):
        tab.get_by_label(f"Select {id_}").check()
    tab.click("Merge")
    scan_edits.describe_scans(bones, bones.scans_of("sim001"), medium="copy")
    with tab.expect_response("**/api/fragments?only=*"):
        tab.click("Merge", "dialog")
    expect(tab.locator("dialog")).to_contain_text("changed elsewhere")
    tab.answer("Merge")
    assert len(bones.fragment("sim001").scans) == 2


def test_a_second_scan_under_one_name_is_shown_and_merged_into_the_first(visit, bones):
    twin = replace(bones.scans()[0], key="twin", fragment_key="", fragment="sim001 (2)", id_doubt="taken")
    bones.put_scans([twin], first_named="sim001")
    tab = visit(bones)
    tab.get_by_role("link", name="Another fragment has its name").click()
    tab.click("Merge into sim001")
    expect(tab.locator(".sides a")).to_have_count(2)
    expect(tab.get_by_text("Another fragment has its name")).to_be_hidden()


def test_tiles_are_at_one_scale(visit, bones):
    tab = visit(bones)
    pictures = tab.locator(".tiles li:not(:has(.reduced))")
    expect(pictures.nth(2)).to_be_visible()
    scales = []
    for tile in pictures.all():
        (scan,) = bones.scans_named(tile.locator("strong").inner_text())
        width_mm = np.ptp(ring_px(bones, scan)[:, 0]) * scan.mm_per_px + 2 * MARGIN_MM
        scales.append(tile.locator("img").bounding_box()["width"] / width_mm)
    assert scales == pytest.approx([scales[0]] * len(scales), rel=0.04)


def test_escape_takes_back_a_typed_resolution(visit, bones):
    tab, scan = open_scan(visit, bones)
    tab.get_by_label("Resolution (dpi)").focus()
    tab.keys("Control+A", "6", "0", "0", "Escape", "Tab")
    tab.settled()
    tab.reload()
    expect(tab.get_by_label("Resolution (dpi)")).to_have_value("200")
    assert bones.scan(scan.key) == scan
