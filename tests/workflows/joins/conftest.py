import numpy as np
import pytest


@pytest.fixture(scope="module")
def truth(simulated):
    return simulated[1]


@pytest.fixture(scope="module")
def true_pose(truth):
    return lambda a, b: truth[a][1].inverse() @ truth[b][1]


@pytest.fixture(scope="module")
def is_right(truth, true_pose):
    def check(join):
        a, b = join.a.fragment, join.b.fragment
        moved = (join.b_to_a @ true_pose(b, a)).apply(join.seam_mm)
        return truth[a][0] == truth[b][0] and np.linalg.norm(moved - join.seam_mm, axis=1).mean() < 3

    return check
