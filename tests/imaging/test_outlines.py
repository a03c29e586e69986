import cv2
import numpy as np
import pytest

from estampage.imaging.outlines import find_outlines

DPI = 254  # Ten pixels to the millimetre.
BONE = np.array([[100, 80], [380, 60], [430, 250], [330, 430], [120, 400]])
AREA_MM2 = cv2.contourArea(BONE) / 100


def rubbing(paper=235, ink=35, width=560):
    page = cv2.fillPoly(np.full((700, width), paper, np.uint8), [BONE], ink)
    for x in range(160, 340, 40):
        cv2.line(page, (x, 130), (x + 15, 220), paper, 3)
    return page


def the_outline(page, dpi=DPI, **options):
    (outline,) = find_outlines(page, dpi, **options).outlines
    return outline


def assert_is_the_bone(outline, tolerance_mm=0.5):
    assert outline.area_mm2 == pytest.approx(AREA_MM2, rel=0.04)
    assert outline.box_mm == pytest.approx((10, 6, 43, 43), abs=tolerance_mm)


@pytest.mark.parametrize("zoom", [0.4, 1, 2.5])
def test_the_outline_is_in_millimetres_at_any_resolution(zoom):
    page = cv2.resize(rubbing(), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    assert_is_the_bone(the_outline(page, DPI * zoom))


def test_numbers_notes_and_page_edges_are_ignored():
    page = rubbing()
    cv2.putText(page, "S1807", (170, 490), cv2.FONT_HERSHEY_SIMPLEX, 1.4, 20, 4)
    cv2.putText(page, "52.1865", (170, 550), cv2.FONT_HERSHEY_SIMPLEX, 1.4, 20, 4)
    cv2.ellipse(page, (470, 600), (50, 25), 20, 0, 290, 170, 2)
    page[:, :18] = page[-14:] = 25
    assert_is_the_bone(the_outline(page))


def test_grey_paper_that_darkens_towards_the_gutter_is_not_bone():
    noise = np.random.default_rng(0).normal(0, 3, (700, 560))
    page = rubbing(paper=205) * np.linspace(0.75, 1, 560) + noise
    assert_is_the_bone(the_outline(page.clip(0, 255).astype(np.uint8)))


def test_a_ruled_frame_is_not_a_hand_copy():
    assert_is_the_bone(the_outline(cv2.rectangle(rubbing(), (8, 8), (550, 690), 0, 3)))


def test_a_page_on_a_dark_scanner_bed():
    page = rubbing()
    page[:25] = page[-25:] = page[:, :25] = page[:, -25:] = 10
    assert_is_the_bone(the_outline(page))


@pytest.mark.parametrize("width_px", [6, 18, 30])
def test_a_groove_from_edge_to_edge_does_not_split_the_bone(width_px):
    page = rubbing()
    cv2.line(page, (0, 330), (559, 290), 235, width_px)
    assert_is_the_bone(the_outline(page))


def test_two_faces_in_one_picture_get_an_outline_each():
    found = find_outlines(np.hstack([rubbing(), rubbing()[:, ::-1]]), DPI)
    assert [outline.area_mm2 for outline in found.outlines] == pytest.approx([AREA_MM2] * 2, rel=0.04)


def test_a_hand_copy_with_a_broken_line():
    page = cv2.polylines(np.full((700, 560), 250, np.uint8), [BONE], True, 20, 3)
    page[200:212] = 250
    cv2.putText(page, "YT", (180, 280), cv2.FONT_HERSHEY_SIMPLEX, 3, 20, 4)
    assert find_outlines(page, DPI).medium == "copy"
    assert_is_the_bone(the_outline(page), tolerance_mm=0.8)


@pytest.mark.parametrize("ground", [(5, 5, 5), (250, 250, 250), (60, 110, 190)])
def test_a_photograph_on_a_plain_ground(ground):
    colour = cv2.fillPoly(np.full((700, 560, 3), ground, np.uint8), [BONE], (190, 160, 110))
    found = find_outlines(cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY), DPI, colour=colour)
    assert found.medium == "photograph"
    assert_is_the_bone(*found.outlines)


def test_a_negative_is_still_a_rubbing():
    found = find_outlines(255 - rubbing(), DPI)
    assert (found.medium, found.dark_ground) == ("rubbing", True)
    assert_is_the_bone(*found.outlines)


@pytest.mark.parametrize("spread", [0, 2, 8])
def test_a_blank_page_has_no_outline_even_with_its_number(spread):
    page = np.random.default_rng(0).normal(220, spread, (700, 560)).clip(0, 255).astype(np.uint8)
    assert find_outlines(page, DPI).outlines == ()
    cv2.putText(page, "5623", (200, 600), cv2.FONT_HERSHEY_SIMPLEX, 1.4, 20, 4)
    assert find_outlines(page, DPI).outlines == ()


def test_a_piece_that_runs_off_the_picture_is_doubted():
    assert find_outlines(rubbing(), DPI).doubt == ""
    assert "runs off" in find_outlines(rubbing()[:, :300].copy(), DPI).doubt
