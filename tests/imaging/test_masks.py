import numpy as np
import pytest

from estampage.imaging import masks


@pytest.mark.parametrize("radius_px", [0.5, 1.5, 2.4, 4.5, masks.SMALL_BRUSH_PX, 11])
def test_small_and_large_brushes_measure_alike(radius_px):
    dots = (np.random.default_rng(0).random((90, 120)) > 0.995).astype(np.uint8)
    grown = masks.grow(dots, radius_px)
    assert np.array_equal(grown, masks.depth(1 - dots) <= radius_px)
    assert np.array_equal(masks.shrink(grown, radius_px), masks.depth(grown) > radius_px)
