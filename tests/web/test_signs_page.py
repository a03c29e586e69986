import re

import cv2
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from estampage.collection import Collection
from estampage.signs.catalogue import box_polygon
from estampage.workflows.scans.add import add
from estampage.workflows.signs.edits import add_sign, confirm_sign
from estampage.workflows.signs.reading import placed_signs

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
    tab.click("Choose a catalogue")
    tab.get_by_label("A folder").set_input_files(tmp_path / "forms")
    tab.answer("Use it")
    expect(tab.locator("dialog")).to_contain_text("Labels: 3.")
    tab.keys("Escape")
    tab.click("Find signs")
    expect(tab.locator(".lines button")).to_have_text(["田?", "木?", "五?"])

    tab.mouse.click(*tab.on_screen(box(1).mean(axis=0)))
    expect(tab.locator(".candidates span")).to_have_text(["木", re.compile("."), re.compile(".")])
    assert not tab.unlabelled()
    tab.keys("1")
    expect(tab.locator(".lines button")).to_have_text(["田?", "木", "五?"])
    assert [sign.confirmed for sign in placed_signs(inscribed, scan)] == ["", "木", ""]
    tab.locator("section", has_text="Elsewhere as 木 (1)").get_by_role("link").click()
    expect(tab.locator("main h2")).to_have_text(other.label)
    expect(tab.locator(".lines [aria-pressed=true]")).to_have_text("木")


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
    expect(chips).to_have_text(["<i>甲", "□"])
    assert len(signs()[1].polygon_px) == 3
    tab.click("Earlier")
    expect(chips).to_have_text(["□", "<i>甲"])
    tab.keys("Delete")
    expect(chips).to_have_text(["<i>甲"])
    tab.keys("Control+z")
    expect(chips).to_have_text(["□", "<i>甲"])

    confirm_sign(inscribed, scan, signs()[0].id, "乙")
    tab.get_by_label("Your reading").fill("丙")
    tab.keys("Enter")
    tab.told("read as 乙 elsewhere")
    expect(chips).to_have_text(["乙", "<i>甲"])


def test_groups_of_signs_are_compared_and_mapped(visit, inscribed):
    tab = visit(inscribed, "hands", "zh-Hans")
    expect(tab.get_by_text("还没有可比较的字")).to_be_visible()
    draw_signs(inscribed, inscribed.scans())
    tab.reload()
    expect(tab.get_by_label("分组依据")).to_have_value("period")
    tab.click("比较")
    expect(tab.locator(".verdict")).to_have_text("各组可以区分。")
    expect(tab.locator(".legend li")).to_have_text(["I15", "V15"])
    expect(tab.locator(".stage image")).to_have_count(30)
    assert not re.search("[a-z]{4}", tab.locator(".panel").last.inner_text())
    assert not tab.unlabelled()
    tab.locator(".stage a").last.click()
    expect(tab.locator(".lines button")).to_have_count(3)
