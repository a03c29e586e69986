import numpy as np
import pytest

from estampage.signs.classes import load_classes
from estampage.signs.finding import find_signs


def test_the_shipped_classes_read_a_rubbing_without_a_catalogue(rubbing):
    page, labels, boxes = rubbing
    found, classes = find_signs(page, dpi=300), load_classes()
    log_likelihoods = classes.log_likelihoods(found.vectors)
    assert np.exp(log_likelihoods).sum(axis=1) == pytest.approx(1, abs=1e-4)
    for label, box in zip(labels, boxes, strict=True):
        row = log_likelihoods[np.abs(found.boxes_px - box).sum(axis=1).argmin()]
        assert label in [classes.labels[index] for index in np.argsort(-row)[:5]]


def test_the_classes_are_in_traditional_characters():
    labels = set(load_classes().labels)
    assert labels >= set("賓㱿貞㞢爭來歲")
    assert not labels & set("宾殻贞争来岁祸")
