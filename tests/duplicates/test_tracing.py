import cv2
import numpy as np
import pytest

from estampage.duplicates.tracing import crop_bone


def working_zoom(radius_px):
    page = cv2.circle(np.full((700, 700), 240, np.uint8), (350, 350), radius_px, 30, -1)
    return 1 / crop_bone(page).to_original[0, 0]


def test_a_third_of_a_small_bone_is_traced_at_nearly_the_scale_of_the_whole():
    assert working_zoom(52) / working_zoom(90) < 1.2


def test_large_bones_share_one_scale():
    assert working_zoom(160) == pytest.approx(working_zoom(280))
