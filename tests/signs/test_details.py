import cv2
import numpy as np

from estampage.signs.catalogue import Catalogue, Sign
from estampage.signs.details import is_intricate
from estampage.workflows.signs.identify import prepare_identifier


def glyph(seed, pen=3, hand=0):
    """Rings and strokes within the frame that all glyphs share."""
    rng, wobble = np.random.default_rng(seed), np.random.default_rng(hand)
    image = cv2.ellipse(np.full((160, 160), 255, np.uint8), (80, 80), (74, 70), 0, 0, 360, 0, pen)
    for _ in range(5):
        ring, start, end = (rng.integers(35, 125, (3, 2)) + wobble.integers(-4, 5, (3, 2))).tolist()
        cv2.line(cv2.circle(image, ring, int(rng.integers(6, 16)), 0, pen), start, end, 0, pen)
    return image


def test_intricate_drawings_are_matched_across_pens_mirrors_and_negatives(catalogue):
    glyphs = Catalogue(tuple(Sign(glyph(seed, pen=6), str(seed)) for seed in range(12)))
    assert is_intricate(glyphs) and not is_intricate(catalogue)
    identifier = prepare_identifier(glyphs)
    assert "cells" in identifier.index
    for seen in (lambda image: image, lambda image: 255 - image[:, ::-1]):
        readings = identifier.identify([Sign(seen(glyph(seed, hand=1))) for seed in range(12)])
        assert [reading.candidates[0].label for reading in readings] == list(glyphs.labels)
