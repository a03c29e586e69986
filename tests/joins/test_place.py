"""Place on the shell: the drawing, fitting it to a plate, and the evidence that two places give."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from estampage.joins.evidence.place import PLACE
from estampage.properties import plastron
from estampage.properties.position import PARTS
from estampage.properties.shell_place import LENGTHS_MM, SHELL_PLACE, main_plates, predict_place
from estampage.training.place.shells import fit_drawing

LENGTH_MM = LENGTHS_MM[3]
CELL_MM = LENGTH_MM / 20


def drawn_shell(px_per_length=600):
    """The ink and the mask of a plastron of 200 mm, with its grooves and sutures."""
    mask = (plastron.draw([plastron.OUTLINE], px_per_length, filled=True, margin_px=20) > 0.5).astype(
        np.uint8
    )
    grooves = cv2.dilate(plastron.draw(plastron.GROOVES, px_per_length, margin_px=20), np.ones((4, 4)))
    return mask * (
        1 - np.maximum(grooves, plastron.draw(plastron.SUTURES, px_per_length, margin_px=20))
    ), mask


def place(row, column, probability=1.0):
    one = np.zeros(1, SHELL_PLACE)
    one["plastron"], one["cells"][0, row, column], one["lengths"][0, 3] = probability, 1, 1
    return one


def log_odds(a, b, shift_mm, mirrored=False):
    library = SimpleNamespace(shell_places=np.concatenate([a, b]))
    pair = {
        "a": np.array([0]),
        "b": np.array([1]),
        "turn": np.ones(1, complex),
        "shift": np.array([shift_mm]),
    }
    return PLACE.log_odds(SimpleNamespace(**pair, mirrored=mirrored, library=library))[0]


def test_the_plates_fill_the_shell_once_and_are_the_positions():
    covered = sum(plastron.draw([ring], 400, filled=True) for ring in plastron.PLATES.values())
    assert np.mean(covered != plastron.draw([plastron.OUTLINE], 400, filled=True)) < 0.03
    assert set(plastron.PLATES) == {name for name, part in PARTS.items() if part.whole == "plastron"}
    found = main_plates(np.array([[[-0.1, 0.6], [-0.1, 0.7], [0.1, 0.3]], [[0.06, 0.9]] * 3]))
    assert [list(plastron.PLATES)[number] for number in found] == ["left hypoplastron", "right xiphiplastron"]


def test_the_drawing_is_fitted_to_a_shell_without_its_tail():
    ink, mask = (layer[:480] for layer in drawn_shell())
    points = np.array([[0, 0.2], [0.2, 0.6]])
    found = np.column_stack([plastron.to_pixels(points, 600, 20), [1, 1]]) @ fit_drawing(ink, mask).T
    assert found == pytest.approx(points, abs=0.02)


@pytest.mark.parametrize("plate", ["left xiphiplastron", "right xiphiplastron", "right hyoplastron"])
def test_the_shipped_network_names_a_whole_plate(plate):
    ink, _ = drawn_shell()
    mask = (plastron.draw([plastron.PLATES[plate]], 600, filled=True, margin_px=20) > 0.5).astype(np.uint8)
    (found,) = predict_place(ink, mask, 3, np.zeros(2))
    assert list(plastron.PLATES)[found["plates"].argmax()] == plate


def test_places_speak_for_the_pose_that_they_imply_and_against_any_other():
    a, b = place(8, 4), place(11, 5)
    assert log_odds(a, b, CELL_MM * (1 + 3j)) > 2
    assert log_odds(a, b, CELL_MM * (1 - 3j)) < -1
    assert log_odds(place(10, 7), place(10, 7), 100) < -1, "two whole shells"


def test_a_mirror_image_lies_on_the_other_side():
    assert log_odds(place(8, 10), place(8, 6), 2 * CELL_MM, mirrored=True) > 2


def test_nothing_is_said_of_what_is_no_plastron():
    assert log_odds(place(8, 4), place(11, 5, 0.3), CELL_MM * (1 + 3j)) == 0
    assert log_odds(np.zeros(1, SHELL_PLACE), place(11, 5), 50) == 0
