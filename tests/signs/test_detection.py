import cv2
import numpy as np
import pytest

from estampage.signs import detection
from estampage.signs.detection import detect_signs, overlaps
from estampage.signs.order import reading_order


@pytest.mark.parametrize("scale", [0.4, 1, 3])
def test_signs_are_found_at_any_resolution(scale, rubbing):
    page, _, boxes = rubbing
    found = (
        detect_signs(cv2.resize(page, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)).boxes_px
        / scale
    )
    assert len(found) == len(boxes)
    assert all(overlaps(box, found)[0].max() > 0.5 for box in boxes)


def test_a_hand_copy_is_read_like_a_rubbing(draw):
    page = np.pad(
        np.vstack([np.pad(draw(label, 1), 10, constant_values=255) for label in "貞木大"]),
        60,
        constant_values=255,
    )
    assert len(detect_signs(page).boxes_px) == 3


def test_tiles_leave_no_seams(rubbing, monkeypatch):
    whole = detect_signs(rubbing[0]).boxes_px
    monkeypatch.setattr(detection, "TILE_PX", 96)
    tiled = detect_signs(rubbing[0]).boxes_px
    assert len(tiled) == len(whole)
    assert all(overlaps(box, tiled)[0].max() > 0.9 for box in whole)


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (300, 300)])
def test_bare_paper_has_no_signs(shape):
    paper = np.random.default_rng(0).normal(230, 3, shape).astype(np.uint8)
    assert len(detect_signs(paper).boxes_px) == 0


def grid(columns, rows, lean=0):
    corners = np.array([(60 * c + lean * r, 55 * r) for c in range(columns) for r in range(rows)])
    return np.hstack([corners, corners + 45])


def test_columns_run_either_way_and_may_lean():
    assert reading_order(grid(2, 6, lean=14)) == [[6, 7, 8, 9, 10, 11], [0, 1, 2, 3, 4, 5]]
    assert reading_order(grid(2, 2), "left-to-right") == [[0, 1], [2, 3]]


def test_maya_columns_are_read_in_pairs():
    assert reading_order(grid(5, 2), "paired") == [[0, 2, 1, 3], [4, 6, 5, 7], [8, 9]]


def test_narrow_signs_side_by_side_stay_in_their_column():
    boxes = np.array([[0, 0, 50, 20], [3, 25, 18, 75], [30, 26, 46, 74], [0, 80, 50, 100]])
    assert reading_order(boxes) == [[0, 2, 1, 3]]
