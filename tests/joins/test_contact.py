import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from estampage.imaging.geometry import Outline, Pose
from estampage.joins.contact import measure_contact
from estampage.joins.groups import Layouts, Link


def box(x1, y1, x2, y2):
    return np.array([[x1, y1], [x2, y1], [x2, y2], [x1, y2]], float)


SQUARE = Outline(box(0, 0, 40, 40))
HOLED = Outline(box(0, 0, 40, 40), (box(10, 10, 30, 30),))
PLUG = Outline(box(11, 11, 29, 29))
CHIPPED = Outline(np.array([[41, 0], [70, 0], [70, 40], [41, 40], [41, 26], [50, 26], [50, 14], [41, 14.0]]))


def test_a_seam_has_its_length_and_gap_and_ends_at_the_corners():
    contact = measure_contact(SQUARE, Outline(box(42, 10, 60, 35)))
    assert contact.length_mm == pytest.approx(25, abs=1)
    assert (contact.gap_mm, contact.overlap_mm2, len(contact.lines_mm)) == (pytest.approx(2), 0, 1)
    assert contact.lines_mm[0][:, 0] == pytest.approx(41)


def test_a_seam_is_all_the_stretches_on_either_side_of_a_chip():
    contact = measure_contact(SQUARE, CHIPPED)
    assert len(contact.lines_mm) == 2
    assert contact.length_mm == pytest.approx(28, abs=1)


def test_corners_that_meet_are_no_seam_and_far_pieces_have_only_a_gap():
    corner, far = (measure_contact(SQUARE, Outline(box(x, x, 90, 90))) for x in (41, 50))
    assert (corner.touching, corner.is_seam) == (True, False)
    assert (far.touching, far.lines_mm, far.gap_mm) == (False, [], pytest.approx(10 * 2**0.5))


def test_a_piece_in_a_hole_meets_it_all_round_and_is_no_overlap():
    inside, on_top = measure_contact(HOLED, PLUG), measure_contact(SQUARE, PLUG)
    assert (inside.overlap_mm2, inside.length_mm) == (0, pytest.approx(76, abs=3))
    assert (on_top.overlap_mm2, on_top.touching) == (pytest.approx(18**2), True)


def test_a_group_may_bring_a_piece_into_a_hole_of_another():
    layouts, link = Layouts([Link("a", "b", Pose(0, 41, 0))]), Link("b", "c", Pose(0, -41, 0))
    assert layouts.clash(link, {"a": HOLED, "b": SQUARE, "c": PLUG}) is None
    assert layouts.clash(link, {"a": SQUARE, "b": SQUARE, "c": PLUG}).overlap_mm2 == pytest.approx(18**2)


def test_an_outline_that_crosses_itself_can_be_measured():
    bow = Outline(np.array([[0, 0], [20, 20], [20, 0], [0, 20.0]]))
    assert measure_contact(SQUARE, bow).overlap_mm2 == pytest.approx(200)


@given(st.builds(Pose, st.floats(-3, 3), st.floats(-500, 500), st.floats(-500, 500)))
def test_the_measures_depend_neither_on_the_frame_nor_on_the_order(frame):
    a, b = SQUARE, CHIPPED.mapped(Pose(0.07, -0.43, -3.3).apply)
    here, there = measure_contact(a, b), measure_contact(b.mapped(frame.apply), a.mapped(frame.apply))
    assert here.overlap_mm2 > 1
    for name in ("length_mm", "gap_mm", "overlap_mm2"):
        assert getattr(there, name) == pytest.approx(getattr(here, name))


def test_photographed_pieces_touch_across_a_gap_that_parts_rubbed_ones():
    def across(eroded):
        moved = Outline(box(0, 0, 20, 40), eroded=eroded).mapped(Pose(x_mm=44).apply)
        return measure_contact(Outline(SQUARE.points_mm, eroded=eroded), moved)

    assert (across(True).touching, across(True).length_mm) == (True, pytest.approx(40, abs=3))
    assert (across(False).touching, across(False).length_mm) == (False, 0)
