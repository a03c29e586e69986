import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from estampage.imaging.geometry import Outline, Pose, resample

poses = st.builds(Pose, st.floats(-3.1, 3.1), st.floats(-200, 200), st.floats(-200, 200))
POINTS = np.array([[0.0, 0], [30, 0], [30, 20], [0, 20]])


@given(poses)
def test_a_pose_is_undone_by_its_inverse(pose):
    assert pose.inverse().apply(pose.apply(POINTS)) == pytest.approx(POINTS, abs=1e-8)


@given(poses, poses)
def test_composing_poses_applies_the_right_one_first(first, second):
    assert (second @ first).apply(POINTS) == pytest.approx(second.apply(first.apply(POINTS)), abs=1e-8)


@given(poses)
def test_fit_recovers_a_pose(pose):
    assert Pose.fit(POINTS, pose.apply(POINTS)).matrix == pytest.approx(pose.matrix, abs=1e-8)


@given(poses, st.floats(0.02, 0.3), st.floats(0.02, 0.3))
def test_pixel_matrices_bridge_two_scales(pose, moved_mm_per_px, fixed_mm_per_px):
    numbers = pose.to_pixels(moved_mm_per_px, fixed_mm_per_px)
    matrix = np.reshape(numbers, (2, 3))
    in_pixels = POINTS / moved_mm_per_px @ matrix[:, :2].T + matrix[:, 2]
    assert in_pixels * fixed_mm_per_px == pytest.approx(pose.apply(POINTS), abs=1e-8)
    assert Pose.from_pixels(numbers, fixed_mm_per_px).matrix == pytest.approx(pose.matrix, abs=1e-8)


@given(poses, st.sampled_from([1, -1]))
def test_area_is_positive_whatever_the_pose_or_direction(pose, direction):
    assert Outline.around(pose.apply(POINTS)[::direction]).area_mm2 == pytest.approx(600)


def test_resampling_spaces_points_evenly():
    ring = resample(POINTS, 0.5)
    assert np.linalg.norm(ring - np.roll(ring, 1, axis=0), axis=1) == pytest.approx(np.full(200, 0.5))
