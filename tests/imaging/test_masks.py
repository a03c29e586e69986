import numpy as np
import pytest

from estampage.imaging import masks


@pytest.mark.parametrize("shape", [(150, 170), (603, 700), (1, 200), (200, 2)])
@pytest.mark.parametrize("radius_px", [0, 0.5, 1, 1.5, 2.4, 4.5, 6, 13.2, masks.SMALL_BRUSH_PX, 40])
def test_small_and_large_brushes_measure_alike(radius_px, shape):
    dots = np.zeros(shape, np.uint8)
    dots.flat[[0, *np.random.default_rng(0).integers(dots.size, size=dots.size // 4000)]] = 1
    grown = masks.grow(dots, radius_px)
    assert np.array_equal(grown, masks.depth(1 - dots) <= radius_px)
    assert np.array_equal(masks.shrink(grown, radius_px), masks.depth(grown) > radius_px)
