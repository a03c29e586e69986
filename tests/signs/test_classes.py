import numpy as np
import pytest

from estampage.progress import silent
from estampage.signs.catalogue import Catalogue, Sign
from estampage.signs.classes import load_classes
from estampage.signs.encoder import Encoder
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


def test_a_label_finds_its_class_in_any_spelling():
    classes = load_classes()
    *found, unknown = classes.find(["贞", "殻", "惠", "G17"])
    assert [classes.labels[index] for index in found[:2]] == ["貞", "㱿"]
    assert classes.labels[found[2]] in "叀惠" and unknown == -1


def test_only_a_catalogue_of_oracle_bone_signs_is_backed_by_the_classes(catalogue):
    labels = catalogue.labels[1:] + catalogue.labels[:1]
    other_script = Catalogue(
        tuple(Sign(s.image, label) for s, label in zip(catalogue.signs, labels, strict=True))
    )
    assert "links" in Encoder().index(catalogue, silent)
    assert "links" not in Encoder().index(other_script, silent)
