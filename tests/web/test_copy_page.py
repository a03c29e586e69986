"""Erasing, drawing and confirming a hand copy in the page."""

import numpy as np
import shapely
from playwright.sync_api import expect

from estampage import draw_stroke, hand_copy


def gap_mm(copy, layer, point_mm):
    return shapely.MultiLineString(copy.lines_mm[layer]).distance(shapely.Point(point_mm))


def test_a_copy_is_corrected_confirmed_and_saved(visit, bones):
    scan = bones.scans()[0]
    tab = visit(bones, f"fragment?scan={scan.key}")
    tab.click("Hand copy")
    expect(tab.locator(".panel")).to_contain_text("Traced by the machine, and not confirmed.")
    assert not tab.unlabelled()
    edge = hand_copy(bones, scan).lines_mm["outline"][0]
    middle = edge.mean(axis=0)

    tab.keys("E")
    tab.drag(edge[0] / scan.mm_per_px)
    tab.keys("C")
    tab.drag(*(middle + np.array([(-3, 0), (3, 0)])) / scan.mm_per_px)
    expect(tab.locator(".panel")).to_contain_text("Corrections: 2.")
    copy = hand_copy(bones, scan)
    assert gap_mm(copy, "outline", edge[0]) > 0.3 and gap_mm(copy, "cracks", middle) < 0.15

    tab.click("Confirm")
    expect(tab.locator(".panel")).to_contain_text("tester")
    with tab.expect_download() as saving:
        tab.click("Save as SVG")
    saved = saving.value.path().read_text(encoding="utf-8")
    assert saving.value.suggested_filename == f"{scan.label}.svg"
    assert scan.label in saved and "not confirmed" not in saved

    draw_stroke(bones, scan, [(20, 20), (40, 40)])
    tab.come_back()
    expect(tab.locator(".panel")).to_contain_text("Changed since it was confirmed.")
    tab.click("Start again")
    expect(tab.button("Start again")).to_be_hidden()
    tab.keys("Control+z")
    expect(tab.button("Withdraw the confirmation")).to_be_visible()
