from dataclasses import replace

import cv2
import numpy as np
import pytest

from estampage.errors import EstampageError
from estampage.hands import wording
from estampage.hands.attribution import attribute
from estampage.hands.clustering import cluster
from estampage.hands.comparison import Comparison
from estampage.hands.design import Design
from estampage.hands.samples import against_usual_form
from estampage.hands.separation import separate
from estampage.hands.strokes import STURDY_TRAITS
from estampage.hands.study import Question, study

BY_HAND = Question("hand")


def altered(samples, group, change):
    pairs = zip(samples.pictures, samples.column("hand"), strict=True)
    return replace(samples, pictures=tuple(change(grey) if hand == group else grey for grey, hand in pairs))


@pytest.fixture(scope="module")
def alike(write):
    return write([("left", {})] * 5 + [("right", {})] * 5)


def test_a_planted_slant_is_found_and_named(slanted_hands):
    found = study(slanted_hands, BY_HAND)
    assert found.comparison.verdict == "distinct" and found.comparison.separation.accuracy > 0.8
    lean = next(one for one in found.differences if "lean of upright" in one.trait)
    assert lean.means[1] - lean.means[0] == pytest.approx(8, abs=3)


def test_brightness_alone_is_flagged(alike):
    found = study(altered(alike, "left", lambda grey: grey // 4 * 3), BY_HAND)
    assert found.comparison.verdict == "brightness_only"
    assert "only in brightness" in wording.headline(found)


def test_scans_at_another_resolution_never_pass_for_another_hand(alike):
    finer = altered(
        alike, "left", lambda grey: cv2.resize(grey, None, fx=3, fy=3, interpolation=cv2.INTER_NEAREST)
    )
    comparison = study(finer, BY_HAND).comparison
    assert comparison.verdict == "not_distinct" and comparison.size.accuracy == 1


def test_a_slant_is_still_found_when_one_group_was_scanned_darker(slanted_hands):
    found = study(altered(slanted_hands, "left", lambda grey: grey // 4 * 3), BY_HAND)
    assert found.comparison.verdict == "distinct" and found.comparison.greys_suffice
    assert {one.trait for one in found.differences} <= set(STURDY_TRAITS)


def test_spreading_ink_is_flagged_and_bars_attribution(alike, write):
    spread = altered(alike, "left", lambda grey: cv2.erode(grey, np.ones((3, 3), np.uint8)))
    found = study(spread + write([("", {})], seed=1), BY_HAND)
    assert (found.comparison.verdict, found.attribution.obstacle) == ("confounded", "references_confounded")


def test_unknowns_are_placed_and_their_share_estimated(slanted_hands, write):
    unknowns = write([("", {})] * 2 + [("", {"slant": 8})] * 6, seed=1)
    result = study(unknowns + slanted_hands, BY_HAND).attribution
    truth = ["left"] * 16 + ["right"] * 48
    assert np.mean([placed == true for placed, true in zip(result.groups, truth, strict=True)]) > 0.75
    share = result.shares["right"]
    assert share.estimate == pytest.approx(0.75, abs=0.1)
    assert share.interval[0] < 0.6 and share.interval[1] > 0.85  # Eight writers, not 64 witnesses.


def test_nothing_is_attributed_to_references_that_are_alike(alike, write):
    result = study(alike + write([("", {})], seed=1), BY_HAND).attribution
    assert result.obstacle == "references_alike" and set(result.groups) == {None} and not result.shares


def test_rubbings_are_not_attributed_to_pen_references(slanted_hands, write):
    rng = np.random.default_rng(0)

    def rubbed(grey):
        grain = cv2.GaussianBlur(rng.normal(0, 50, grey.shape), (0, 0), 1.2)
        return np.clip(200 - 0.6 * grey + grain, 0, 255).astype(np.uint8)

    result = study(slanted_hands + altered(write([("", {})] * 2, seed=1), "", rubbed), BY_HAND).attribution
    assert result.obstacle == "unknowns_unlike" and set(result.groups) == {None}
    assert "cannot tell" in wording.attribution_lines(result)[0]


def test_the_share_allows_for_the_classifiers_mistakes():
    labels = np.arange(1000) % 2
    vectors = np.random.default_rng(0).normal(size=(1500, 1)) + 1.7 * np.append(labels, np.ones(500))[:, None]
    design = Design(("left", "right"), labels, {})
    control = separate(np.ones((1000, 1)), design, permutations=1)
    comparison = Comparison(design, separate(vectors[:1000], design, permutations=99), control, control)
    result = attribute(vectors, comparison, np.zeros(500, bool), np.arange(500))
    assert result.groups.count("left") > 75
    assert result.shares["left"].estimate < 0.06 and result.shares["left"].interval[0] < 1e-6
    assert np.mean(result.probabilities) == pytest.approx(0.8, abs=0.04)


def test_a_sign_is_set_against_the_references_usual_form():
    vectors = np.array([[1.0], [3.0]] * 3 + [[9.0], [5.0]])
    assert against_usual_form(vectors, [*"aaaaaaba"], 7).ravel().tolist() == [2, 4] * 3 + [9, 6]


def test_true_clusters_are_stable_and_a_long_cloud_is_not():
    cloud = np.random.default_rng(0).normal(size=(60, 12))
    truth = np.repeat([0, 1, 2], [30, 18, 12])
    found = cluster(cloud + 12 * np.eye(12)[truth])
    assert found.stable and (found.labels == truth).all()
    assert not cluster(cloud * ([9] + [1] * 11), count=2).stable


def test_copies_shape_the_clusters_but_are_no_evidence_for_them():
    rng = np.random.default_rng(0)
    cloud = rng.normal(size=(30, 8))
    for samples, stable in ((cloud, False), (cloud + 9 * (np.arange(30) % 2)[:, None], True)):
        found = cluster(np.tile(samples, (5, 1)) + rng.normal(0, 0.01, (150, 8)), count=2, copies=4)
        assert (len(found.labels), found.stable) == (30, stable)


def test_without_labels_clusters_are_set_beside_the_columns(write):
    found = study(write([("thin", {"width": 1})] * 3 + [("thick", {"width": 5})] * 3), Question(clusters=2))
    assert found.clustering.stable
    assert "They follow hand (agreement 1.00)." in wording.evidence(found)


def test_bone2vec_maps_its_own_vectors_and_tests_those_set_against_their_signs(slanted_hands, monkeypatch):
    found = study(slanted_hands, Question(method="bone2vec", clusters=2, dimensions=8, size_px=16, epochs=1))
    monkeypatch.setattr("estampage.hands.study.draw_map", lambda vectors, *_, **__: vectors)
    assert found.like_with_like == "sign" and found.vectors.shape == (80, 8)
    assert np.linalg.norm(found.map(), axis=1) == pytest.approx(1)
    assert np.linalg.norm(found.vectors, axis=1) != pytest.approx(1)


def test_flips_are_refused_for_handedness(slanted_hands):
    with pytest.raises(EstampageError, match="left hands into right"):
        study(slanted_hands, Question("hand", method="bone2vec", augment=1, flips=True))


@pytest.mark.parametrize(
    "options",
    [
        {"by": "a", "repeats": 3},
        {"hold_out": ("a",)},
        {"by": "a", "clusters": 2},
        {"window": 8},
        {"method": "bone2vec", "dimensions": 0},
        {"method": "bone2vec", "size_px": 4000},
        {"method": "bone2vec", "window": 4, "choose_settings": True},
    ],
)
def test_no_option_is_silently_ignored(options):
    with pytest.raises(EstampageError):
        Question(**options)
