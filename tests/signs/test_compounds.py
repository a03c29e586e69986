import numpy as np
import pytest

from estampage.signs.classes import load_classes
from estampage.signs.compounds import join_parts
from estampage.signs.detection import Detections

BOXES = np.array([[0, 0, 60, 35], [5, 42, 55, 100], [0, 108, 60, 190]], float)


def form_of(label):
    """A vector as near to a class's commonest form as a real sign's is."""
    classes = load_classes()
    shares = classes.form_shares * (classes.form_classes == classes.find([label])[0])
    whitened = classes.forms[shares.argmax()] + np.random.default_rng(ord(label)).normal(0, 0.04, 256)
    vector = whitened @ np.linalg.inv(classes.whitening)
    return vector / np.linalg.norm(vector)


def joined(parts, whole, boxes=BOXES):
    """The box round the first two parts looks like `whole`, and any other like nothing."""

    def describe(wholes):
        nothing = np.random.default_rng(0).normal(0, 1 / 16, 256)
        return nearest(np.array([form_of(whole) if box[1] == 0 else nothing for box in wholes]))

    found, nearest = Detections(boxes, np.array([0.8, 0.6, 0.9])), load_classes().nearest
    found, signs = join_parts(found, nearest(np.array([form_of(part) for part in parts])), describe)
    return {
        load_classes().labels[label]: box
        for label, box in zip(signs["label"], found.boxes_px.tolist(), strict=True)
    }


@pytest.mark.parametrize(("parts", "whole"), [("今卩王", "令"), ("丁止王", "正")])
def test_the_parts_of_a_compound_become_one_sign(parts, whole):
    assert joined(parts, whole) == {"王": [0, 108, 60, 190], whole: [0, 0, 60, 100]}


def test_common_signs_a_speck_and_distant_parts_stay_as_they_are():
    assert list(joined("丁卜王", "正")) == list("丁卜王")
    assert list(joined("今卩王", "今")) == list("今卩王")
    assert list(joined("今卩王", "令", BOXES + np.array([[0], [1], [1]]) * [0, 40, 0, 40])) == list("今卩王")
