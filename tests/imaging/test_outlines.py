import cv2
import numpy as np
import pytest

from estampage.imaging.outlines import RUNS_OFF, find_outlines, working_zoom, zoomed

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
    assert find_outlines(rubbing()[:, :300].copy(), DPI).doubt == RUNS_OFF


def test_a_shadow_that_reaches_the_bone_is_not_bone():
    y, x = np.mgrid[:700, :560]
    shadow = 1 - 0.4 * np.exp(-(((x - 30) / 110) ** 2) - ((y - 260) / 130) ** 2)
    assert_is_the_bone(the_outline((rubbing() * shadow).astype(np.uint8)))


def test_a_spaced_header_close_above_is_not_bone():
    page = rubbing()
    for x in range(110, 400, 90):
        cv2.rectangle(page, (x, 14), (x + 34, 48), 20, 3)
    assert_is_the_bone(the_outline(page))


def test_a_binding_hole_in_the_gutter_is_not_bone():
    page = np.pad(rubbing(), ((0, 0), (1200, 0)), constant_values=235)
    cv2.circle(page, (60, 300), 45, 35, -1)
    assert the_outline(page).area_mm2 == pytest.approx(AREA_MM2, rel=0.04)


def test_a_soft_smudge_beside_the_edge_is_left_out():
    page = cv2.ellipse(rubbing(), (443, 250), (7, 14), 0, 0, 360, 180, -1)
    assert_is_the_bone(the_outline(page))


def speckled(page, ring, share):
    specks = np.kron(np.random.default_rng(0).random((175, 140)) < share, np.ones((4, 4), bool))
    page[(cv2.fillPoly(np.zeros_like(page), [np.array(ring)], 1) > 0) & specks] = 35
    return page


def test_a_faint_part_across_a_bare_band_belongs_to_the_bone():
    page = cv2.rectangle(np.full((700, 560), 235, np.uint8), (40, 40), (520, 450), 35, -1)
    outline = the_outline(speckled(page, [[140, 505], [400, 505], [400, 670], [140, 670]], 0.3))
    assert outline.box_mm[3] == pytest.approx(67, abs=1)


def test_a_photograph_printed_on_a_page_is_outlined_within_its_dark_ground():
    page = cv2.rectangle(np.full((700, 560), 235, np.uint8), (60, 25), (470, 470), 25, -1)
    found = find_outlines(cv2.fillPoly(page, [BONE], 190), DPI)
    assert found.medium == "photograph"
    assert_is_the_bone(*found.outlines)


@pytest.mark.parametrize(("strokes", "medium"), [(40, "photograph"), (235, "rubbing")])
def test_dark_strokes_on_a_grey_bone_are_a_photograph_s(strokes, medium):
    page = rubbing(ink=160)
    cv2.polylines(page, [BONE], True, 50, 30)
    for x in range(160, 340, 40):
        cv2.line(page, (x, 130), (x + 15, 220), strokes, 5)
    assert find_outlines(page, DPI).medium == medium


@pytest.mark.parametrize(("count", "hollowed"), [(2, False), (12, True)])
def test_rows_of_hollows_tell_a_reverse(count, hollowed):
    page = cv2.ellipse(np.full((700, 560), 235, np.uint8), (280, 350), (250, 330), 0, 0, 360, 35, -1)
    for number in range(count):
        cv2.ellipse(page, (160 + number % 4 * 80, 200 + number // 4 * 150), (22, 55), 0, 0, 360, 235, -1)
    assert find_outlines(page, DPI).hollowed == hollowed


def test_a_piece_cut_from_a_page_leaves_out_a_close_neighbour():
    page = cv2.fillPoly(rubbing(), [np.array([[365, 440], [460, 260], [559, 300], [559, 600]])], 35)
    assert len(find_outlines(page, DPI).outlines) == 1
    outline = the_outline(page[40:450, 80:450], from_page=True)
    assert outline.area_mm2 == pytest.approx(AREA_MM2, rel=0.04)


@pytest.mark.parametrize("shape", [(301, 418), (120, 77, 3)])
def test_the_quick_zoom_from_300_dpi_gives_the_means_of_the_pixels_covered(shape):
    picture = cv2.blur(np.random.default_rng(0).integers(0, 256, shape, np.uint8), (2, 2))
    zoom = working_zoom(shape, 300)
    means = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    assert cv2.absdiff(zoomed(picture, zoom), means)[:-1, :-1].max() <= 3
