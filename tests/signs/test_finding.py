import cv2
import numpy as np
import pytest

from estampage.signs import detection
from estampage.signs.detection import overlaps
from estampage.signs.finding import BROKEN, find_signs
from estampage.workflows.signs.detect import find_on_page

OUTLINE = np.array([[50, 60], [380, 40], [400, 300], [370, 510], [60, 500], [35, 250]], float)


def all_found(boxes, found):
    return len(found) == len(boxes) and all(overlaps(box, found)[0].max() > 0.5 for box in boxes)


def test_a_known_resolution_takes_one_look(rubbing, monkeypatch):
    looks, view = [], detection._view
    monkeypatch.setattr(detection, "_view", lambda grey, *rest: looks.append(grey.size) or view(grey, *rest))
    found = find_signs(np.pad(rubbing[0], (0, 900), mode="edge"), dpi=300, outlines_px=[OUTLINE])
    assert all_found(rubbing[2], found.boxes_px)
    assert (found.broken < BROKEN).all()
    assert len(looks) == 1 and looks[0] < rubbing[0].size


@pytest.mark.parametrize("zoom", [0.35, 1.8])
def test_a_wrong_resolution_is_survived(zoom, rubbing):
    page = cv2.resize(rubbing[0], None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    assert all_found(rubbing[2] * zoom, find_signs(page, dpi=300, outlines_px=[OUTLINE * zoom]).boxes_px)


def test_a_note_beside_the_bone_is_no_sign_unless_asked(rubbing, draw):
    page = np.pad(rubbing[0], ((0, 0), (0, 160)), mode="edge")
    page[200:280, 480:560] = np.minimum(235, 120 + draw("木") // 2)
    assert all_found(rubbing[2], find_on_page(page).boxes_px)
    assert find_on_page(page, whole_page=True).boxes_px[:, 0].max() > 470


def test_a_sign_that_the_break_runs_through_is_marked(rubbing):
    page = rubbing[0].copy()
    page[384:] = 235
    found = find_on_page(page, dpi=300)
    cut = found.boxes_px[:, 1] > 340
    assert found.broken[cut].mean() >= BROKEN
    assert found.broken[cut].min() > 2 * found.broken[~cut].max()
    assert np.sum(found.broken[~cut] < BROKEN) == 4


def test_a_hand_copy_s_burn_cracks_do_not_set_the_scale(draw):
    page, boxes = np.full((900, 760), 255, np.uint8), []
    cv2.ellipse(page, (380, 450), (340, 420), 0, 0, 360, 0, 3)
    for x, y in ((200, 250), (480, 250), (200, 560), (480, 560)):
        cv2.polylines(page, [np.array([[x, y], [x, y + 90], [x, y + 35], [x + 75, y + 25]])], False, 0, 2)
        for place, label in enumerate("貞田木大"):
            left, top = x - 100 + place // 2 * 42, y + place % 2 * 46
            page[top : top + 40, left : left + 40] = draw(label, place, 40)
            boxes.append(np.array([left + 2, top + 2, left + 38, top + 38]))
    assert all_found(boxes, find_on_page(page).boxes_px)


@pytest.mark.parametrize("outline", [OUTLINE, OUTLINE + 2000, OUTLINE / 500])
def test_a_bare_bone_or_a_stray_outline_has_no_signs(outline):
    page = cv2.fillPoly(np.full((560, 440), 235, np.uint8), [OUTLINE.astype(int)], 30)
    found = find_signs(page, dpi=300, outlines_px=[outline])
    assert found.boxes_px.shape == (0, 4) and len(found.vectors) == 0
