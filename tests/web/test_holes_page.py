"""A piece with a hole, on its own page and on the light table."""

import json
from dataclasses import astuple
from urllib.parse import urlencode

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from estampage.collection import Collection
from estampage.collection.outlines import scan_outlines
from estampage.collection.verdicts import read_verdicts
from estampage.imaging.geometry import Pose
from estampage.workflows.scans.add import add


@pytest.fixture
def holed(tmp_path):
    """The scans `plate` and `island`, in one frame."""
    y, x = np.indices((450, 450)) / 5 - 45
    turn, radius_mm = np.arctan2(y, x), np.hypot(x, y)
    shore_mm = radius_mm - 13 - 2.5 * np.sin(2 * turn) - 1.5 * np.sin(3 * turn + 1)
    for name, bone in (("plate", (shore_mm > 0.5) & (radius_mm < 38)), ("island", shore_mm < -0.5)):
        Image.fromarray(np.where(bone, 30, 235).astype(np.uint8)).save(tmp_path / f"{name}.png")
    with Collection(tmp_path / "holed", create=True) as collection:
        add(collection, sorted(tmp_path.glob("*.png")), dpi=127, medium="rubbing")
        yield collection


def test_a_hole_is_drawn_and_listed_and_can_be_removed(visit, holed):
    (plate,) = holed.scans_of("plate")
    tab = visit(holed, f"fragment?scan={plate.key}")
    expect(tab.locator(".stage .outline")).to_have_count(2)
    tab.get_by_label("Remove: Hole").click()
    expect(tab.button("Restore the found outline")).to_be_visible()
    expect(tab.locator(".stage .outline")).to_have_count(1)
    assert [one.holes_mm for one in scan_outlines(holed, plate).outlines] == [()]


def test_a_piece_snaps_into_a_hole_and_is_recorded_as_touching(visit, holed):
    poses = {"plate": Pose(), "island": Pose(0.03, 3, -3)}
    pieces = [
        {"scan": holed.scans_of(name)[0].key, "part": 0, "pose": astuple(pose)}
        for name, pose in poses.items()
    ]
    tab = visit(holed, "table?" + urlencode({"name": "trial", "lay": json.dumps(pieces)}))
    expect(tab.locator(".piece")).to_have_count(2)
    tab.locator(".laid button").last.click()
    with tab.expect_request("**/api/tables"):
        tab.click("Snap")
    tab.click("Record as a join")
    expect(tab.locator("dialog li")).to_contain_text("They touch.")
    tab.answer("Record")
    (verdict,) = read_verdicts(holed)
    assert verdict.b_to_a.apply(np.array([45, 45])) == pytest.approx([45, 45], abs=0.4)
