from collections import Counter

import cv2
import numpy as np
import pytest

from estampage.signs.catalogue import Sign
from estampage.signs.classes import load_classes
from estampage.signs.detection import overlaps
from estampage.signs.finding import SignModels
from estampage.signs.matching import unit
from estampage.training.signs.check import true_states
from estampage.training.signs.classes import fit_classes, write_classes
from estampage.training.signs.grounds import Ground
from estampage.training.signs.material import compose_ligatures
from estampage.training.signs.naming import Names
from estampage.training.signs.plates import label_plate
from estampage.training.signs.real import Rubbing

NAMES = Names(Counter({"貞": 90, "丑": 50, "尞": 9, "大五": 8, "大人": 1}), {"燎": "尞"})


def test_a_drawing_takes_the_label_of_the_transcriptions():
    assert NAMES.of(["燎", "醜", "xu", ""]) == ["尞", "醜", "", ""]
    assert NAMES.of(["贞", "丑", "龙"], simplified=True) == ["貞", "丑", "龍"]


def test_common_ligatures_are_made_from_their_parts(draw):
    made = compose_ligatures(
        [Sign(draw(label), label) for label in "大五人"], NAMES, np.random.default_rng(0)
    )
    assert {sign.label for sign in made} == {"大五"}
    assert all(np.sum(sign.image < 128) > 1.2 * np.sum(draw("五") < 128) for sign in made)


def test_a_class_keeps_its_rare_form_through_the_file(tmp_path):
    rng = np.random.default_rng(0)
    forms = unit(rng.normal(size=(3, 256)))
    vectors = unit(np.repeat(forms, [20, 4, 20], axis=0) + rng.normal(0, 0.02, (44, 256)))
    names = np.repeat(["殻", "貞"], [24, 20])
    write_classes(fit_classes(vectors, names, np.ones(44), NAMES.frequency), tmp_path / "classes.npz")
    classes = load_classes(tmp_path / "classes.npz")
    assert classes.labels == ("㱿", "貞")
    assert classes.form_shares[classes.form_classes == 0].min() == pytest.approx(4 / 24)
    assert np.exp(classes.log_likelihoods(forms))[:, 0] == pytest.approx([1, 1, 0], abs=0.01)


def test_a_found_box_takes_the_state_of_the_box_that_it_fits():
    boxes = np.array([[0, 0, 40, 60], [100, 0, 140, 60]])
    rubbing = Rubbing(np.empty((0, 0)), boxes, np.array(["whole", "broken"]), np.array(["", ""]))
    found = np.array([[2, 2, 40, 60], [100, 0, 140, 55], [0, 0, 40, 22], [50, 0, 90, 60]])
    assert true_states(rubbing, found) == ["whole", "broken", "unsure", "none"]


def test_a_plate_is_labelled_through_a_copy_that_lies_off(rubbing):
    page, labels, boxes = rubbing
    copy = np.full(page.shape, 255, np.uint8)
    copy[97:457, 116:336] = np.where(page[90:450, 110:330] > 130, 0, 255)
    page = page.copy()
    page[340:455, 115:195] = 35  # The rubbing does not show the last sign.
    plate = label_plate(
        cv2.resize(page, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), copy, SignModels(), NAMES
    )
    whole = plate.rubbing.states == "whole"
    nearest = [overlaps(2 * box, boxes)[0] for box in plate.rubbing.boxes_px[whole]]
    assert sorted(one.argmax() for one in nearest) == [0, 1, 2, 3, 4]
    assert np.median([one.max() for one in nearest]) > 0.85
    assert {
        labels[one.argmax()]: name for one, name in zip(nearest, plate.rubbing.names[whole], strict=True)
    }["五"] == "五"


def test_a_piece_keeps_the_boxes_of_what_is_left_of_its_signs(rubbing):
    page, labels, boxes = rubbing
    whole, bone = (
        Rubbing(page, boxes, np.full(6, "whole"), np.array(labels)),
        np.pad(np.ones((90, 90), bool), 20),
    )
    ground, rng = Ground(bone, 1.0 - bone, bone, bone), np.random.default_rng(0)
    pieces = [whole.piece(ground, rng) for _ in range(12)]
    assert {state for piece in pieces for state in piece.states} == {"whole", "broken", "unsure"}
    for piece in pieces:
        assert piece.boxes_px.min() >= 20 and piece.boxes_px.max() <= 110 and piece.grey[:20].min() > 200
        for x1, y1, x2, y2 in piece.boxes_px[piece.names != ""].astype(int):
            assert (piece.grey[y1:y2, x1:x2] > 110).mean() > 0.05


def test_the_word_child_takes_the_forms_of_the_day_that_it_looks_like():
    forms = unit(np.random.default_rng(0).normal(size=(2, 256)))
    classes = fit_classes(forms, np.array(["子", "巳"]), np.ones(2), NAMES.frequency)
    assert np.exp(classes.log_likelihoods(forms))[:, 0] == pytest.approx([1, 1 / 3], abs=0.01)
