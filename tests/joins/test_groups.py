import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from estampage.imaging.geometry import Outline, Pose, resample
from estampage.joins.groups import Layouts, Link, connected

SQUARE = resample(np.array([[0.0, 0], [20, 0], [20, 20], [0, 20]]), 1)
OUTLINES = dict.fromkeys("abcd", Outline(SQUARE))
RIGHT, BELOW = Pose(0, 21, 0), Pose(0, 0, 21)
poses = st.builds(Pose, st.floats(-3, 3), st.floats(-50, 50), st.floats(-50, 50))


@given(st.lists(poses, min_size=5, max_size=5), st.permutations([(0, 1), (2, 1), (3, 2), (1, 4)]))
def test_links_in_any_order_give_the_true_layout(places, order):
    (layout,) = Layouts(Link(a, b, places[a].inverse() @ places[b]) for a, b in order).all()
    for member in range(5):
        found, true = layout[0].inverse() @ layout[member], places[0].inverse() @ places[member]
        assert found.matrix == pytest.approx(true.matrix, abs=1e-6)


def test_a_link_that_closes_a_loop_must_agree_with_it():
    layouts = Layouts([Link("a", "b", RIGHT), Link("a", "c", BELOW)])
    assert layouts.clash(Link("b", "c", Pose(0.01, -20, 21)), OUTLINES) is None
    assert layouts.clash(Link("b", "c", BELOW), OUTLINES).off_mm == pytest.approx(21)


def test_a_link_may_not_lay_its_group_over_another_member():
    layouts = Layouts([Link("a", "b", RIGHT), Link("c", "d", Pose(0, 21, -21))])
    clash = layouts.clash(Link("a", "c", BELOW), OUTLINES)
    assert (clash.a, clash.b) == ("b", "d")
    assert clash.overlap_mm2 > 300
    assert layouts.clash(Link("b", "c", BELOW), OUTLINES) is None


def test_connected_members_share_a_representative():
    of = connected([("a", "b"), ("x", "y"), ("c", "d"), ("d", "a")])
    assert of["a"] == of["b"] == of["c"] == of["d"] != of["x"] == of["y"]
