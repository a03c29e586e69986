import cv2
import pytest

from estampage.imaging.opening import open_picture
from estampage.imaging.outlines import find_outlines
from estampage.signs.finding import find_signs
from estampage.signs.photographs import find_photographed_signs


@pytest.mark.parametrize("dpi", [500, None])
def test_a_photograph_shows_the_signs_of_its_rubbing(simulated, dpi):
    rubbing = open_picture(max(simulated[0].glob("*.png"), key=lambda path: path.stat().st_size)).grey
    ring_px = find_outlines(rubbing, 200).outlines[0].points_mm * 200 / 25.4
    rubbed = find_signs(rubbing, dpi=200, outlines_px=[ring_px], threshold=0.7).boxes_px * 2.5
    photograph = cv2.resize(190 - rubbing // 5, None, fx=2.5, fy=2.5)  # Pale bone, with faint dark lines.
    found = find_photographed_signs(photograph, dpi, [ring_px * 2.5]).boxes_px
    middles = (found[:, None, :2] + found[:, None, 2:]) / 2
    is_found = ((middles > rubbed[:, :2]) & (middles < rubbed[:, 2:])).all(axis=2).any(axis=0)
    assert len(rubbed) >= 3
    assert is_found.mean() >= 0.6
