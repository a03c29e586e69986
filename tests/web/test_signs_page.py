import html
import re

import cv2
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from estampage.collection import Collection
from estampage.signs.catalogue import box_polygon
from estampage.workflows.scans.add import add
from estampage.workflows.signs.catalogue import adjust_reading, reading_settings
from estampage.workflows.signs.edits import add_sign, confirm_sign
from estampage.workflows.signs.reading import placed_signs, scan_inscriptions
from estampage.workflows.texts.edits import set_transcription

STROKES = {
    "田": [[0, 0, 8, 0, 8, 8, 0, 8, 0, 0], [4, 0, 4, 8], [0, 4, 8, 4]],
    "木": [[4, 0, 4, 8], [1, 0, 4, 3, 7, 0], [1, 8, 4, 5, 7, 8]],
    "五": [[1, 0, 7, 0, 1, 8, 7, 8, 1, 0]],
}


def box(place):
    return np.array([[70, 50 + 110 * place], [150, 130 + 110 * place]])


def carve(page, label, corner, rng, slant=0.0):
    for stroke in STROKES[label]:
        points = (np.reshape(stroke, (-1, 2)) + rng.normal(0, 0.1, (len(stroke) // 2, 2)) - 4) @ [
            [7, 0],
            [-7 * slant, 7],
        ]
        cv2.polylines(page, [(points + corner + 40).astype(np.int32)], False, 235, 4, cv2.LINE_AA)


@pytest.fixture
def inscribed(tmp_path):
    """Ten bones with one column of three signs each. Those of period V lean."""
    rng = np.random.default_rng(0)
    rows = ["file,period"]
    for bone in range(10):
        page = np.pad(rng.normal(35, 4, (360, 160)), 30, constant_values=240).astype(np.uint8)
        for place, label in enumerate(STROKES):
            carve(page, label, box(place)[0], rng, slant=0.25 * (bone % 2))
        Image.fromarray(page).save(tmp_path / f"{bone}.png")
        rows.append(f"{bone}.png,{'IV'[bone % 2]}")
    (tmp_path / "list.csv").write_text("\n".join(rows))
    with Collection(tmp_path / "bones", create=True) as collection:
        add(collection, tmp_path / "list.csv")
        yield collection


def draw_signs(collection, scans):
    for scan in scans:
        for place, label in enumerate(STROKES):
            add_sign(collection, scan, box_polygon(*box(place).ravel().tolist()), label=label)


def test_signs_are_found_identified_confirmed_and_looked_up(visit, inscribed, tmp_path):
    (tmp_path / "forms").mkdir()
    for label in STROKES:
        carve(drawing := np.zeros((80, 80), np.uint8), label, (0, 0), np.random.default_rng(1))
        Image.fromarray(255 - drawing).save(tmp_path / "forms" / f"{label}.png")
    scan, _, other = inscribed.scans()[:3]
    draw_signs(inscribed, [other])
    tab = visit(inscribed, "signs")
    tab.click("Built-in signs")
    tab.locator("[name=source]").select_option("own")
    with tab.expect_file_chooser() as chooser:
        tab.click("A folder", "dialog")
    chooser.value.set_files(tmp_path / "forms")
    expect(tab.locator("dialog")).to_contain_text("3 files")
    tab.answer("Use it", order="left-to-right")
    tab.told("Labels: 3.")
    tab.click("forms")
    expect(tab.get_by_label("Reading order")).to_have_value("left-to-right")
    tab.keys("Escape")
    assert not reading_settings(inscribed, other).name
    tab.click("Find signs")
    expect(tab.locator(".lines button")).to_have_text(["田?", "木?", "五?"])

    tab.mouse.click(*tab.on_screen(box(1).mean(axis=0)))
    expect(tab.locator(".candidates span")).to_have_text(["木", re.compile("."), re.compile(".")])
    assert not tab.unlabelled()
    tab.keys("1")
    expect(tab.locator(".lines button")).to_have_text(["田?", "木", "五?"])
    assert [sign.confirmed for sign in placed_signs(inscribed, scan)] == ["", "木", ""]
    tab.keys("j")
    tab.click("Confirm")
    expect(tab.locator(".lines button")).to_have_text(["田?", "木", "五"])
    tab.keys("k")
    expect(tab.get_by_text("Elsewhere as 木 (1)")).to_be_visible()
    tab.locator(".elsewhere").get_by_role("link").click()
    expect(tab.locator("main h2")).to_have_text(other.label)
    expect(tab.locator(".lines [aria-pressed=true]")).to_have_text("木")

    tab.get_by_label("Find a sign by its label").fill("五")
    tab.keys("Enter")
    expect(tab.get_by_text("Read as 五 (2)")).to_be_visible()
    with tab.expect_file_chooser() as chooser:
        tab.click("Picture…")
    chooser.value.set_files(tmp_path / "forms" / "田.png")
    expect(tab.locator(".elsewhere a")).to_have_count(6)
    expect(tab.locator(".elsewhere a").first).to_have_attribute("title", re.compile("田"))


def test_signs_are_drawn_moved_labelled_reordered_and_deleted(visit, inscribed):
    tab, scan = visit(inscribed, "signs"), inscribed.scans()[0]
    chips, signs = tab.locator(".lines button"), lambda: placed_signs(inscribed, scan)
    tab.click("Box")
    tab.drag(*box(0))
    tab.get_by_label("Your reading").fill("<i>甲")
    tab.keys("Enter")
    expect(chips).to_have_text(["<i>甲"])
    tab.drag(box(0).mean(axis=0), box(0).mean(axis=0) + 10)
    tab.told("Move a sign")
    assert signs()[0].box_px == pytest.approx(box(0).ravel() + 10, abs=1.5)

    tab.click("Polygon")
    tab.keys(" ", "Shift+ArrowRight", " ", "Shift+ArrowDown", " ", "Enter")
    expect(chips).to_have_count(2)
    [triangle] = [sign for sign in signs() if len(sign.polygon_px) == 3]
    tab.click("Inscription")
    tab.drag(np.mean(triangle.polygon_px, axis=0), box(0).mean(axis=0))
    expect(chips).to_have_text(["□", "<i>甲"])
    expect(tab.locator(".lines li")).to_have_count(1)
    tab.keys("Backspace", "Delete")
    expect(chips).to_have_text(["<i>甲"])
    tab.keys("Control+z")
    expect(chips).to_have_text(["□", "<i>甲"])

    confirm_sign(inscribed, scan, triangle.id, "乙")
    chips.first.click()
    tab.get_by_label("Your reading").fill("丙")
    tab.keys("Enter")
    tab.told("changed elsewhere")
    expect(chips).to_have_text(["乙", "<i>甲"])
    expect(tab.get_by_label("Your reading")).to_have_value("丙")


def test_quick_edits_queue_and_typing_outlasts_every_redrawing(visit, inscribed):
    draw_signs(inscribed, [scan := inscribed.scans()[0]])
    tab = visit(inscribed, "signs")
    chips, reading = tab.locator(".lines button"), tab.get_by_label("Your reading")
    chips.first.click()
    with tab.slow_server():
        for label in "甲乙":
            reading.fill(label)
            tab.keys("Enter")
        tab.click("Later")
        tab.click("Later")
        tab.get_by_label("Typed transcription").fill("木五乙")
        reading.fill("half")
    expect(chips).to_have_text(["木", "五", "乙"])
    tab.keys("Backspace")
    expect(reading).to_have_value("hal")
    tab.click("Start a new one here")
    expect(tab.locator(".path text")).to_have_text(["1", "2"])
    tab.locator(".lines li").last.get_by_role("button").first.click()
    tab.click("Join to the one before")
    expect(tab.locator(".lines li")).to_have_count(1)
    before = chips.all_inner_texts()
    tab.click("Read the other way")
    expect(chips).to_have_text(before[::-1])
    tab.click("乙")

    tab.reload()
    expect(reading).to_have_value("hal")
    with tab.slow_server():
        tab.click("Save")
        tab.get_by_role("link", name="Collection").click()
    tab.settled()
    assert "#/collection" in tab.url and inscribed.fragment(scan.key).transcription == ("木五乙",)
    assert [one.text for one in scan_inscriptions(inscribed, scan)] == [" ".join(before[::-1])]


def test_phrases_and_parallels_are_found_pictured_and_saved(visit, inscribed):
    scans = inscribed.scans()
    draw_signs(inscribed, scans[:1])
    for scan in scans[1:]:
        set_transcription(inscribed, scan.fragment, [f"{day}卜王田于宮" for day in ("甲子", "乙丑", "丙寅")])
    set_transcription(inscribed, scans[1].fragment, "貞王往于田亡災獲鹿")
    set_transcription(inscribed, scans[2].fragment, "…往于田亡災獲…")
    tab = visit(inscribed, "texts")
    tab.get_by_role("searchbox").fill("卜王?于宫")
    tab.keys("Enter")
    expect(tab.locator(".hits mark")).to_have_text(["卜王田于宮"] * 21)
    tab.get_by_role("searchbox").fill("田")
    tab.keys("Enter")
    expect(tab.get_by_role("status")).to_have_text("Found: 24")
    expect(tab.locator(".hits rect")).to_have_count(1)
    assert not tab.unlabelled()
    with tab.expect_download():
        tab.click("Save the table")
    tab.locator(".hits li", has_text="獲…").get_by_role("link", name="Parallels").click()
    expect(tab.locator(".own-text")).to_contain_text("…往于田亡災獲…")
    expect(tab.locator(".hits li").first).to_contain_text("獲鹿")


def test_a_table_of_texts_is_imported_filtered_compared_and_restored(visit, inscribed, tmp_path):
    rows = [
        "編號,釋文",
        "合101,甲子卜，賓貞：王比沚戓伐巴方。",
        "合102,乙丑卜：王勿比□戓伐巴方。",
        "屯南103,癸酉貞：沚戓。",
    ]
    (tmp_path / "texts.csv").write_text("\n".join(rows), encoding="utf-8")
    tab = visit(inscribed, "texts")
    with tab.expect_file_chooser() as chooser:
        tab.click("Import transcriptions")
    chooser.value.set_files(tmp_path / "texts.csv")
    tab.get_by_role("button", name="Import", exact=True).click()
    expect(tab.get_by_text("Made 3 new fragments")).to_be_visible()
    tab.click("Close", "dialog")
    tab.click("Variant spellings")
    tab.get_by_label("Signs that searches take").fill("戓=或")
    tab.get_by_role("button", name="Save", exact=True).click()
    expect(tab.locator("dialog")).to_have_count(0)
    tab.get_by_role("searchbox").fill("或 AND")
    tab.keys("Enter")
    expect(tab.get_by_text("A phrase is missing at the end")).to_be_visible()
    tab.get_by_role("searchbox").fill("或")
    tab.keys("Enter")
    expect(marks := tab.locator(".hits mark")).to_have_count(3)
    assert len({round(mark.bounding_box()["x"]) for mark in marks.all()}) == 1
    tab.get_by_label("Diviner").fill("𡧊")
    tab.keys("Enter")
    expect(marks).to_have_count(1)
    tab.get_by_role("link", name="Partners by text").click()
    expect(first := tab.locator(".hits li").first).to_contain_text("Their dates are the same or follow")
    expect(tab.locator(".hits")).to_have_css("max-height", "none")
    first.get_by_role("link", name="Lost signs").click()
    expect(marks).to_have_text(["⟦沚⟧"])
    assert not tab.unlabelled()


def test_groups_of_signs_are_compared_mapped_and_saved(amend, visit, inscribed):
    tab = visit(inscribed, "hands")
    expect(tab.get_by_text("No signs to compare yet")).to_be_visible()
    draw_signs(inscribed, inscribed.scans())
    amend(inscribed, inscribed.scans()[-1].key, metadata={"period": ""})
    tab.come_back()
    expect(tab.get_by_label("Compare by")).to_have_value("period")
    tab.click("Compare")
    expect(tab.locator(".verdict")).to_contain_text("period")
    expect(tab.locator(".legend li")).to_have_text(["I15", "V12"])
    expect(tab.locator(".stage .unknown")).to_have_count(3)
    expect(tab.get_by_text("Signs of no group")).to_be_visible()
    assert not tab.unlabelled()
    with tab.expect_download() as saved:
        tab.click("Save the report")
    assert tab.locator(".verdict").inner_text() in html.unescape(saved.value.path().read_text("utf-8"))
    tab.get_by_label("Method").select_option("bone2vec")
    expect(tab.locator(".verdict")).to_be_hidden()
    tab.get_by_label("Window").fill("99")
    with tab.expect_request("**/hands/compare") as asked:
        tab.click("Compare")
    assert asked.value.post_data_json["window"] == 99
    tab.told("a window of 1 to 50")
    tab.get_by_label("Method").select_option("strokes")
    tab.click("Compare")
    tab.locator(".stage a").last.click()
    expect(tab.locator(".lines [aria-pressed=true]")).to_have_count(1)


def test_a_choice_that_changed_behind_the_dialog_is_not_passed_on(visit, inscribed):
    scan = inscribed.scans()[0]
    tab = visit(inscribed, f"signs?scan={scan.key}")
    tab.click("Built-in signs")
    adjust_reading(inscribed, scans=[scan], order="paired")
    tab.locator("dialog [name=scope]").select_option("collection")
    tab.click("Use it", "dialog")
    expect(tab.locator("dialog")).to_contain_text("changed elsewhere")
    assert reading_settings(inscribed).order == "inscriptions"
