import json

import numpy as np
import pytest
from playwright.sync_api import expect

from estampage.collection import Collection
from estampage.workflows.scans import edits as scan_edits
from estampage.workflows.scans.outlines import mark_rim, scan_outlines, scan_rim_mm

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
        expect(tab.locator("dialog")).to_contain_text("Added 1 scan of 1 fragment")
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
    expect(tab.locator(".tiles li", has_text="合集1")).to_contain_text("a photograph has no natural size")


def test_ids_are_text_and_a_fragment_can_be_merged_and_split(visit, bones):
    tab, scan = open_scan(visit, bones)
    tab.click("Rename")
    tab.answer("Save", text=MARKUP)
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
    expect(tab.locator("dialog li")).to_have_count(3)
    tab.click("Undo", "dialog")
    expect(tab.locator("main h2")).to_have_text(MARKUP)
    assert not tab.locator("[onerror]").count() and tab.title() == "Collection · Estampage"


def test_an_outline_is_redrawn_in_part_or_whole_and_restored(visit, bones):
    tab, scan = open_scan(visit, bones)
    ring, area = ring_px(bones, scan), lambda: scan_outlines(bones, scan).outlines[0].area_mm2
    found, centre = area(), ring.mean(axis=0)
    tab.keys("o")
    tab.drag(ring[0], centre, ring[len(ring) // 4])
    expect(tab.button("Restore the found outline")).to_be_visible()
    assert 0.5 * found < area() < 0.95 * found

    tab.drag(*(centre + np.array([[-40, -40], [40, -40], [40, 40], [-40, 40], [-40, -30]])))
    expect(tab.locator(".legend")).to_contain_text("10.2 × 10.2 mm")
    tab.click("Restore the found outline")
    expect(tab.button("Restore the found outline")).to_be_hidden()
    assert area() == found


def test_rim_marked_elsewhere_is_not_overwritten(visit, bones):
    tab, scan = open_scan(visit, bones)
    ring = ring_px(bones, scan)
    mark_rim(bones, scan, [ring[100:140].tolist()])
    tab.keys("r")
    tab.drag(ring[0], ring[60])
    tab.told("changed elsewhere")
    expect(tab.locator(".legend .rim")).to_have_count(1)
    tab.drag(ring[0], ring[60])
    expect(tab.locator(".legend .rim")).to_have_count(2)
    assert scan_rim_mm(bones, scan)[1][[0, -1]] == pytest.approx(ring[[0, 60]] * scan.mm_per_px, abs=0.6)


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


def test_known_joins_come_in_and_decisions_go_out(visit, bones):
    tab = visit(bones)
    tab.click("Import and export", "header")
    with tab.expect_file_chooser() as chooser:
        tab.click("A list of known joins", "dialog")
    chooser.value.set_files({"name": "known.txt", "mimeType": "text/plain", "buffer": b"sim001+sim002\n"})
    tab.told("New known joins: 1.")
    tab.click("Import and export", "header")
    with tab.expect_download() as saved:
        tab.click("All decisions, for a colleague", "dialog")
    [action] = json.loads(saved.value.path().read_bytes())["actions"]
    assert action["decisions"][0]["value"]["verdict"] == "known"
