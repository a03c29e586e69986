import cv2
import numpy as np
import pytest

from estampage.hands.ink import crop_to_ink, dark_on_light, mottle
from estampage.hands.strokes import SIGNS_AT_ONCE, describe

LEAN = "clockwise lean of upright strokes (degrees)"


def stroke_traits(grey):
    strokes = describe([grey])
    return dict(zip(strokes.traits, strokes.vectors[0], strict=True))


def drawn(*lines, width=4):
    paper = np.full((120, 120), 255, np.uint8)
    return cv2.polylines(paper, [np.array(line, np.int32) for line in lines], False, 0, width, cv2.LINE_AA)


@pytest.mark.parametrize("degrees", [-8, 0, 8])
def test_slant_is_recovered_in_degrees(degrees):
    shift = round(100 * np.tan(np.radians(degrees)))
    assert stroke_traits(drawn([(60, 110), (60 + shift, 10)]))[LEAN] == pytest.approx(degrees, abs=1)


def test_mirroring_reverses_lean_and_bow():
    y = np.arange(10, 110)
    bowed = drawn(np.column_stack([60 - (y - 60) ** 2 / 250 - y / 10, y]))
    one, other = stroke_traits(bowed), stroke_traits(bowed[:, ::-1].copy())
    for trait in (LEAN, "bow of upright strokes"):
        assert abs(one[trait]) > 1e-3
        assert one[trait] == pytest.approx(-other[trait], rel=0.15)


def test_taper_and_junctions_are_seen():
    wedge = cv2.fillPoly(drawn(), [np.array([(52, 10), (68, 10), (61, 110), (59, 110)])], 0)
    assert stroke_traits(wedge)["thickening downwards"] < -5
    cross = stroke_traits(drawn([(10, 60), (110, 60)], [(60, 10), (60, 110)]))
    assert (cross["junctions"] ** 2, cross["free ends"] ** 2, cross["closed loops"]) == (1, 4, 0)


def test_brightness_margins_and_resolution_are_not_measured(draw):
    grey = draw(1, np.random.default_rng(0), slant=6, side=128)
    clean = stroke_traits(grey)
    faded = stroke_traits(np.pad(grey, ((5, 40), (30, 0)), constant_values=255) // 2 + 60)
    assert faded == pytest.approx(clean, abs=0.1)
    coarse = stroke_traits(draw(1, np.random.default_rng(0), slant=6, side=64))
    assert coarse[LEAN] == pytest.approx(clean[LEAN], abs=0.5)
    assert coarse["stroke width against size"] == pytest.approx(clean["stroke width against size"], abs=0.05)


@pytest.mark.parametrize("shape", [(1, 30), (5, 5), (40, 3), (60, 60)])
def test_noise_and_single_dots_give_finite_traits(shape):
    noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    dot = np.full(shape, 255, np.uint8)
    dot[0, 0] = 0
    for grey in (noise, dot, 255 - dot):
        assert np.isfinite([*stroke_traits(grey).values(), mottle(grey)]).all()


def test_a_sign_is_measured_the_same_whatever_shares_its_block(draw):
    rng = np.random.default_rng(0)
    ring, blot = (cv2.circle(drawn(), (60, 60), 40, 0, width) for width in (4, cv2.FILLED))
    signs = [ring, *(draw(sign, rng) for sign in range(SIGNS_AT_ONCE)), blot, ring]
    alone = [describe([grey]).vectors[0] for grey in signs]
    np.testing.assert_allclose(describe(signs).vectors, alone, atol=1e-3)


def test_either_polarity_is_read_even_when_cropped_tight(draw):
    signs = [draw(sign, np.random.default_rng(0)) for sign in range(5)]
    frame = crop_to_ink(drawn([(20, 20), (90, 20), (90, 90), (20, 90), (20, 20)]))
    for given in (
        [*signs, frame],
        [255 - grey for grey in (*signs, frame)],
        [255 - signs[0], *signs[1:], frame],
    ):
        assert all(map(np.array_equal, dark_on_light(given), (*signs, frame)))


def test_a_speck_does_not_widen_the_crop():
    clean = drawn([(50, 30), (70, 100)])
    specked = clean.copy()
    specked[2, 2] = 0
    assert crop_to_ink(specked).shape == crop_to_ink(clean).shape
