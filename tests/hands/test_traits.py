import cv2
import numpy as np
import pytest

from estampage.hands.strokes import describe
from estampage.hands.traits import trait_sentence


def stroke(start, end, bulge=(0, 0)):
    along = np.linspace(0, 1, 60)[:, None]
    line = np.add(start, along * np.subtract(end, start)) + 4 * along * (1 - along) * bulge
    paper = np.full((200, 200), 255, np.uint8)
    strokes = describe([cv2.polylines(paper, [line.round().astype(np.int32)], False, 0, 7, cv2.LINE_AA)])
    return dict(zip(strokes.traits, strokes.vectors[0], strict=True))


def test_every_trait_has_a_sentence_that_names_both_groups(draw):
    for trait in describe([draw(1, np.random.default_rng(0))]).traits:
        sentence = trait_sentence(trait, "賓組", "黃組")
        assert sentence.index("賓組") < sentence.index("黃組")


@pytest.mark.parametrize(
    ("trait", "words", "more", "less"),
    [
        (
            "clockwise lean of upright strokes (degrees)",
            "to the right",
            [(110, 20), (90, 180)],
            [(90, 20), (110, 180)],
        ),
        (
            "clockwise lean of horizontal strokes (degrees)",
            "sink",
            [(20, 90), (180, 110)],
            [(20, 110), (180, 90)],
        ),
        (
            "clockwise lean of falling strokes (degrees)",
            "steeper",
            [(40, 20), (160, 180)],
            [(20, 40), (180, 160)],
        ),
        (
            "clockwise lean of rising strokes (degrees)",
            "flatter",
            [(20, 160), (180, 40)],
            [(40, 180), (160, 20)],
        ),
        ("shear of the whole sign", "to the right", [(120, 20), (80, 180)], [(80, 20), (120, 180)]),
        (
            "share of line at 36° to the horizontal",
            "36° anticlockwise",
            [(20, 160), (180, 44)],
            [(20, 44), (180, 160)],
        ),
    ],
)
def test_a_slant_is_told_the_right_way_round(trait, words, more, less):
    assert words in trait_sentence(trait, "a", "b")
    assert stroke(*more)[trait] > stroke(*less)[trait]


@pytest.mark.parametrize(
    ("axis", "words", "ends", "bulge"),
    [
        ("horizontal", "sag", [(20, 100), (180, 100)], (0, 15)),
        ("falling", "sag", [(30, 30), (170, 170)], (-10, 10)),
        ("upright", "to the left", [(100, 20), (100, 180)], (-15, 0)),
        ("rising", "arch", [(30, 170), (170, 30)], (-10, -10)),
    ],
)
def test_a_bow_is_told_the_right_way_round(axis, words, ends, bulge):
    trait = f"bow of {axis} strokes"
    assert words in trait_sentence(trait, "a", "b")
    assert stroke(*ends, bulge)[trait] > stroke(*ends, np.negative(bulge))[trait]
