import cv2
import numpy as np
import pytest

from estampage.imaging.geometry import Outline
from estampage.imaging.outlines import find_outlines, nested_outlines

PX_PER_MM = 5
DPI = 25.4 * PX_PER_MM
PAPER, INK = 235, 30


def box(x1, y1, x2, y2):
    return np.array([[x1, y1], [x2, y1], [x2, y2], [x1, y2]], float)


def within(x1, y1, x2, y2):
    return np.s_[y1 * PX_PER_MM : y2 * PX_PER_MM, x1 * PX_PER_MM : x2 * PX_PER_MM]


def bone(size_mm=80):
    """A round bone with ten millimetres of paper around it."""
    grey = np.full(((size_mm + 20) * PX_PER_MM,) * 2, PAPER, np.uint8)
    return cv2.circle(grey, (len(grey) // 2,) * 2, size_mm * PX_PER_MM // 2, INK, cv2.FILLED)


def holes(grey, medium="rubbing"):
    (outline,) = find_outlines(grey, DPI, medium=medium).outlines
    return [Outline(hole) for hole in outline.holes_mm]


@pytest.mark.parametrize("filling", [PAPER, 195], ids=["paper", "wax"])
def test_a_hole_is_outlined_into_its_corners_but_not_along_the_cracks_that_start_there(filling):
    grey = bone()
    grey[within(30, 40, 50, 55)] = filling
    grey[within(50, 40, 75, 41)] = grey[within(30, 25, 31, 40)] = PAPER
    (hole,) = holes(grey)
    assert hole.box_mm == pytest.approx((30, 40, 50, 55), abs=0.8)
    assert hole.area_mm2 == pytest.approx(300, rel=0.06)


def test_flaking_a_wide_groove_and_a_chip_are_no_holes():
    grey, rng = bone(), np.random.default_rng(0)
    flaked = grey[within(25, 30, 45, 50)]
    flaked[:] = np.kron(np.where(rng.random((50, 50)) < 0.15, INK, PAPER), np.ones((2, 2)))
    grey[within(55, 25, 60, 75)] = grey[within(35, 62, 43, 70)] = PAPER
    assert holes(grey) == []


def test_a_hollow_in_a_small_reverse_is_no_hole():
    grey = cv2.ellipse(bone(40), (150, 150), (4 * PX_PER_MM, 9 * PX_PER_MM), 0, 0, 360, PAPER, cv2.FILLED)
    assert holes(grey) == []


def test_rows_of_hollows_are_no_holes_but_a_large_gap_among_them_is():
    grey = bone(110)
    for x in range(35, 100, 11):
        for y in (34, 55, 76, 97):
            if (y, x > 60) != (55, True):
                cv2.ellipse(grey, (x * PX_PER_MM, y * PX_PER_MM), (21, 45), 0, 0, 360, PAPER, cv2.FILLED)
    pores = np.kron(np.random.default_rng(0).random((325, 325)) < 0.18, np.ones((2, 2), bool))
    grey[pores] = PAPER
    grey[within(70, 48, 100, 62)] = PAPER
    assert [round(hole.area_mm2, -2) for hole in holes(grey)] == [400]


def test_the_blank_inside_of_a_hand_copy_is_no_hole():
    grey = cv2.circle(np.full((500, 500), PAPER, np.uint8), (250, 250), 200, INK, 3)
    assert holes(grey, "copy") == []


def test_a_ring_within_an_outline_is_a_hole_and_one_within_a_hole_is_a_piece():
    rings = [box(10, 10, 40, 40), box(0, 0, 50, 50)[::-1], box(60, 0, 70, 9), box(20, 20, 30, 30)]
    found = [(one.area_mm2, len(one.holes_mm)) for one in nested_outlines(rings)]
    assert found == [(2500, 1), (90, 0), (100, 0)]
