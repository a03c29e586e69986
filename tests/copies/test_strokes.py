import cv2
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from estampage.copies import strokes
from estampage.copies.drawing import curves, path_data

POINTS = st.tuples(st.integers(5, 55), st.integers(5, 55))


def pen_strokes(*lines):
    mask = cv2.polylines(np.zeros((60, 60), np.uint8), [np.array(line) for line in lines], False, 1, 2)
    return strokes.joined_straight_on(strokes.branches(mask > 0, np.full(mask.shape, 3)))


@pytest.mark.parametrize(
    ("lines", "count"),
    [
        ([], 0),
        ([[(5, 30), (55, 30)], [(30, 5), (30, 55)]], 2),
        ([[(5, 10), (55, 50)], [(5, 50), (55, 10)]], 2),
        ([[(5, 10), (55, 10)], [(30, 10), (30, 55)]], 2),
        ([[(5, 30), (55, 30)], [(30, 30), (30, 32)]], 1),
    ],
    ids=["blank", "cross", "saltire", "tee", "spur"],
)
def test_a_mark_is_as_many_strokes_as_a_pen_would_make(lines, count):
    assert len(pen_strokes(*lines)) == count


def test_a_ring_stays_closed():
    [ring] = pen_strokes([(10, 10), (50, 10), (50, 50), (10, 50), (10, 10)])
    assert path_data(strokes.simplified(strokes.smoothed(ring, 1.3), 0.3)).endswith("Z")


@given(st.lists(st.tuples(POINTS, POINTS), min_size=1, max_size=4))
def test_strokes_lie_on_what_was_drawn(lines):
    drawn = shapely.multilinestrings(np.array(lines, float))
    for line in pen_strokes(*lines):
        assert shapely.distance(shapely.points(strokes.smoothed(line, 1.3)), drawn).max() < 3


def test_curves_are_smooth_at_a_bend_and_sharp_at_a_corner():
    first, second, third = curves(np.array([(0, 0), (1, 0), (2, 0.5), (1, 2.5)]))

    def heading(start, end):
        return np.angle((end - start) @ [1, 1j])

    assert heading(*first[2:]) == pytest.approx(heading(*second[:2]))
    assert heading(*third[:2]) - heading(*second[2:]) == pytest.approx(np.pi / 2)
