import cv2
import numpy as np
import pytest

from estampage.imaging.masks import polygon_mask
from estampage.imaging.outlines import find_outlines
from estampage.imaging.rulers import find_ruler
from estampage.imaging.simulate.photographs import photograph_bone


def outlined(colour):
    grey = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)
    found = find_outlines(grey, 300, colour=colour)
    return grey, found, [one.points_mm * 300 / 25.4 for one in found.outlines]


@pytest.mark.parametrize(
    ("seed", "ground", "style", "unit", "quarters"),
    [
        (1, "white", "bar", "mm", 0),
        (20, "black", "inches", "inch", 0),
        (35, "red", "ticks", "cm", 1),
        (10, "grey", "chequer", "cm", 2),
        (30, "blue", "bare", None, 0),
    ],
)
def test_only_the_bone_is_outlined_and_the_ruler_gives_its_scale(seed, ground, style, unit, quarters):
    photograph = photograph_bone(seed, ground, style)
    colour, bone = (np.rot90(one, quarters).copy() for one in photograph[:2])
    grey, found, rings_px = outlined(colour)
    mask = polygon_mask(bone.shape, *rings_px)
    assert (found.medium, len(rings_px)) == ("photograph", 1)
    assert np.sum(mask & bone) / np.sum(mask | bone) > 0.96
    ruler = find_ruler(grey, colour, rings_px)
    assert (ruler.unit, ruler.dpi) == (unit, pytest.approx(photograph.dpi, rel=0.02))


def test_a_colour_card_is_no_ruler_and_a_second_view_of_the_bone_stays():
    colour = photograph_bone(15, "grey", "none").colour
    colour = np.hstack([colour[:, ::-1], colour])
    grey, _, rings_px = outlined(colour)
    assert len(rings_px) == 2
    assert find_ruler(grey, colour, rings_px) is None


def test_a_rubbing_on_yellowed_paper_is_no_photograph():
    page = np.full((500, 500, 3), 255, np.uint8)
    grain = np.random.default_rng(0).normal(0, 5, (400, 400, 1))
    page[50:450, 50:450] = np.array([215, 195, 150]) + grain
    cv2.fillPoly(page, [np.array([[70, 90], [420, 60], [430, 420], [100, 430]])], (25, 25, 25))
    cv2.line(page, (200, 150), (260, 300), (215, 195, 150), 4)
    assert outlined(page)[1].medium == "rubbing"


def test_a_burnt_part_is_bone_too():
    colour, bone, _ = photograph_bone(8, "grey", "none")
    burnt = (bone > 0) & (np.arange(bone.shape[1]) > np.nonzero(bone)[1].mean() + 30)
    colour[burnt] = colour[burnt].mean(axis=1, keepdims=True) * 0.4
    assert polygon_mask(bone.shape, *outlined(colour)[2])[burnt].mean() > 0.9


def test_a_grey_photograph_keeps_the_parts_that_are_as_pale_as_its_paper():
    page, ring = np.full((500, 500), 250, np.uint8), np.array([[90, 120], [380, 80], [420, 400], [130, 420]])
    bone = polygon_mask(page.shape, ring) > 0
    page[:250][bone[:250]] = np.random.default_rng(0).normal(110, 20, bone[:250].sum()).clip(0, 255)
    cv2.polylines(page, [ring], True, 90, 5)
    [outline] = find_outlines(page, 300, medium="photograph").outlines
    assert outline.area_mm2 == pytest.approx(bone.sum() * (25.4 / 300) ** 2, rel=0.1)


@pytest.mark.parametrize(("seed", "ground"), [(0, "white"), (1, "grey"), (2, "black")])
def test_a_grey_photograph_loses_its_shadow_and_its_label_at_its_true_scale(seed, ground):
    colour, bone, dpi = photograph_bone(seed, ground)
    [outline] = find_outlines(cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY), dpi, medium="photograph").outlines
    mask = polygon_mask(bone.shape, outline.points_mm * dpi / 25.4)
    assert np.sum(mask & bone) / np.sum(mask | bone) > 0.95
