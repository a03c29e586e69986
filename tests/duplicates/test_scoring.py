import cv2
import numpy as np
import pytest

from estampage.duplicates.features import Features
from estampage.duplicates.polar import PolarMethod
from estampage.duplicates.scoring import Match
from estampage.duplicates.search import examine_alone
from estampage.duplicates.tracing import crop_bone

PROBES = np.array([[200, 200, 1], [400, 250, 1], [300, 420, 1]]).T


def examined(a, b):
    method = PolarMethod()
    return examine_alone(method, *(method.describe(crop_bone(grey)) for grey in (a, b)))


def relation(a, b):
    match = examined(a, b)
    return match.relation if match else ""


@pytest.mark.parametrize("drawn", [False, True])
@pytest.mark.parametrize(
    ("degrees", "zoom", "mirrored"), [(0, 1, False), (37, 0.5, False), (180, 1.7, False), (-100, 0.8, True)]
)
def test_a_known_move_is_recovered(prints, drawn, degrees, zoom, mirrored):
    other = prints.hand_copy(1) if drawn else prints.rubbing(1)
    other, a_to_b = prints.moved(other, degrees=degrees, zoom=zoom, mirrored=mirrored)
    match = examined(prints.rubbing(1), other)
    assert (match.relation, match.evidence.mirrored, match.evidence.drawn) == ("same", mirrored, drawn)
    assert np.abs(match.b_to_a @ a_to_b @ PROBES - PROBES).max() < 5
    assert (
        match.evidence.turn_degrees == pytest.approx(degrees if mirrored else -degrees, abs=2)
        or degrees == 180
    )


def test_a_negative_is_the_same_bone(prints):
    assert relation(prints.rubbing(1), 255 - prints.rubbing(1)) == "same"


def test_a_little_stretch_is_forgiven_but_not_much(prints):
    rubbing = prints.rubbing(1)
    slightly, badly = (examined(rubbing, cv2.resize(rubbing, None, fx=1, fy=fy)) for fy in (1.08, 1.3))
    assert slightly.relation == "same"
    assert badly.evidence.agreeing > 0.5
    assert badly.relation == ""


def test_parts_are_contained_or_overlap(prints):
    whole, left, right = (prints.rubbing(2, columns) for columns in (np.s_[:], np.s_[:380], np.s_[220:]))
    assert relation(left, whole) == "contained"
    assert relation(whole, right) == "contains"
    assert relation(left, right) == "overlapping"


def test_a_finding_reads_the_same_from_either_side_and_from_the_cache(prints):
    part, whole = prints.moved(prints.rubbing(2, np.s_[:330]), degrees=30)[0], prints.rubbing(2)
    swapped = Match.from_numbers(examined(part, whole).to_numbers()).swapped()
    direct = examined(whole, part)
    assert swapped.relation == direct.relation == "contains"
    assert swapped.evidence.turn_degrees == pytest.approx(direct.evidence.turn_degrees, abs=1)
    assert np.abs((swapped.b_to_a - direct.b_to_a) @ PROBES).max() < 3


def test_the_same_caption_and_frame_are_no_evidence(prints):
    def on_page(grey):
        page = np.pad(grey, ((30, 170), (30, 30)), constant_values=240)
        for row, text in enumerate(("S1798  52.1858", "Plate 407, no. 3")):
            cv2.putText(page, text, (90, 680 + 60 * row), cv2.FONT_HERSHEY_SIMPLEX, 1.5, 0, 3)
        return cv2.rectangle(page, (8, 8), (650, 790), 0, 3)

    assert relation(on_page(prints.rubbing(3)), on_page(prints.rubbing(4))) == ""
    assert relation(on_page(prints.rubbing(3)), prints.rubbing(3)) == "same"


def test_one_shared_sign_is_no_evidence():
    def chip(corners):
        page = cv2.fillPoly(np.full((360, 360), 240, np.uint8), [np.array(corners)], 30)
        zhen = [[(155, 140), (155, 220)], [(205, 140), (205, 220)], [(155, 150), (205, 178)]]
        zhen += [[(205, 150), (155, 178)], [(155, 185), (205, 185)], [(155, 196), (205, 196)]]
        return cv2.polylines(page, np.array(zhen), False, 235, 4)

    one, other = (
        chip([(60, 90), (280, 40), (300, 260), (120, 320)]),
        chip([(130, 50), (320, 150), (230, 310), (40, 230)]),
    )
    assert examined(one, other).evidence.strokes > 0.8
    assert relation(one, other) == ""


def test_the_reverse_of_a_bone_is_not_its_duplicate(prints):
    obverse = prints.rubbing(1)
    inside = crop_bone(obverse)
    bone = cv2.warpAffine(inside.bone, inside.to_original[:2], obverse.shape[::-1])
    reverse = np.where(bone, np.where(prints.rubbing(2) == 240, 30, prints.rubbing(2)), 240).astype(np.uint8)
    assert relation(obverse, reverse[:, ::-1].copy()) == ""


@pytest.mark.parametrize("shape", [(1, 1), (3, 500), (500, 1), (300, 300)])
def test_a_blank_page_has_no_bone(shape):
    assert crop_bone(np.full(shape, 250, np.uint8)) is None


def test_features_survive_the_cache(prints):
    made = PolarMethod().describe(crop_bone(prints.hand_copy(1)))
    read = Features.from_bytes(made.to_bytes())
    assert read.tracing.drawn
    for name in ("strokes", "bone", "to_original"):
        assert np.array_equal(getattr(read.tracing, name), getattr(made.tracing, name))
    assert np.array_equal(read.points, made.points)
    assert np.array_equal(read.descriptors, made.descriptors)
