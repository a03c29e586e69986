import numpy as np
import pytest

from estampage.imaging.geometry import Pose, resample
from estampage.imaging.reverses import fit_ring

RING = resample(np.array([(5, 8), (14, 5), (25, 9), (23, 30), (12, 35), (7, 24.0)]), 0.25)


@pytest.mark.parametrize("degrees", [0, 8, -13, 95, 180])
def test_a_known_pose_is_recovered_from_a_mirrored_ring(degrees):
    pose = Pose(np.radians(degrees), 40, -7)
    moving = pose.inverse().apply(RING[::-1])
    fit = fit_ring(moving, RING, 0)
    assert np.abs(fit.pose.apply(moving) - pose.apply(moving)).max() < 0.3
    assert fit.gap_mm < 0.3
