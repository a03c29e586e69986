from dataclasses import replace

import cv2
import numpy as np
import pytest
import shapely

from estampage.copies import network
from estampage.copies.tracing import trace
from estampage.errors import EstampageError
from estampage.imaging.outlines import find_outlines

EDGE = [(5, 6), (20, 4), (42, 7), (44, 40), (24, 45), (6, 41)]
WANG = [[(12, 11), (17, 11)], [(14.5, 11), (14.5, 17)], [(12, 14), (17, 14)], [(11.5, 17), (17.5, 17)]]
BU = [[(30, 11), (30, 18)], [(30, 14.5), (32.5, 12.5)]]
CRACK = [(x, 30 + x / 10 + 0.5 * np.sin(x / 2)) for x in np.arange(5, 44.5, 0.5)]


def drawn(picture, lines_mm, grey, width_mm, dpi):
    lines = [np.round(np.array(line) * dpi / 25.4 * 16).astype(np.int32) for line in lines_mm]
    if not width_mm:
        return cv2.fillPoly(picture, lines, grey, cv2.LINE_AA, 4)
    return cv2.polylines(
        picture, lines, False, grey, max(1, round(width_mm * dpi / 25.4) - 1), cv2.LINE_AA, 4
    )


def paper(dpi):
    """A sheet with a number printed below where the piece goes."""
    sheet = np.full((round(56 * dpi / 25.4), round(50 * dpi / 25.4)), 235, np.uint8)
    return cv2.putText(sheet, "2235", (dpi * 3 // 4, round(53 * dpi / 25.4)), 0, dpi / 300, 20, dpi // 150)


def rubbing(dpi=300):
    picture = drawn(paper(dpi), [EDGE], 30, 0, dpi)
    for x, y in np.random.default_rng(0).uniform(8, 40, (70, 2)):
        drawn(picture, [[(x, y), (x + 0.1, y + 0.1)]], 200, 0.25, dpi)
    cv2.ellipse(picture, (np.array([22, 23]) * dpi / 25.4, np.array([1.6, 2]) * dpi / 25.4, 20), 235, -1)
    return cv2.GaussianBlur(drawn(picture, [*WANG, *BU, CRACK], 225, 0.35, dpi), (0, 0), dpi / 400)


def share_near(lines, others, within_mm=0.3):
    """The share of the length of some lines that lies close to others."""
    own, other = (shapely.MultiLineString([*map(np.array, one)]) for one in (lines, others))
    return own.intersection(other.buffer(within_mm)).length / own.length


def traced(grey, dpi=300, **changes):
    return trace(grey, dpi, replace(find_outlines(grey, dpi), **changes)).lines_mm


@pytest.mark.parametrize("dpi", [150, 300, 600])
def test_signs_and_a_crack_are_drawn_in_their_layers_without_speckle_flake_or_number(dpi):
    lines = traced(rubbing(dpi), dpi)
    for layer, true in (("signs", WANG + BU), ("cracks", [CRACK]), ("outline", [[*EDGE, EDGE[0]]])):
        assert share_near(true, lines[layer], 0.4) > 0.9, layer
        assert share_near(lines[layer], true, 0.4) > 0.9, layer


def test_a_blank_piece_gets_its_outline_and_nothing_else():
    lines = traced(drawn(paper(300), [EDGE], 30, 0, 300))
    assert [len(own) for own in lines.values()] == [1, 0, 0]


def test_a_negative_is_traced_alike():
    assert share_near(WANG + BU, traced(255 - rubbing(), medium="rubbing")["signs"]) > 0.9


def test_a_printed_copy_is_redrawn_with_its_edge_once():
    lines = traced(drawn(paper(300), [[*EDGE, EDGE[0]], *WANG, *BU, CRACK], 20, 0.3, 300))
    inner = [*lines["signs"], *lines["cracks"]]
    assert share_near(inner, [*WANG, *BU, CRACK]) > 0.95
    assert share_near([*WANG, *BU, CRACK], inner) > 0.95


def test_nothing_is_made_up_for_a_photograph():
    assert [len(own) for own in traced(rubbing(), medium="photograph").values()] == [1, 0, 0]


def test_a_hole_is_drawn_once_as_outline():
    picture = cv2.circle(drawn(paper(300), [EDGE], 30, 0, 300), (290, 290), 130, 235, -1)
    assert [len(own) for own in traced(picture).values()] == [2, 0, 0]


def test_an_absurd_scale_is_refused_before_any_work():
    with pytest.raises(EstampageError, match="Correct its scale"):
        traced(rubbing(), 10)


def test_tiles_leave_no_seams(monkeypatch):
    tones = network.toned(rubbing(180))
    whole = network.line_maps(tones)
    monkeypatch.setattr(network, "TILE_PX", 192)
    assert np.abs(network.line_maps(tones).middle - whole.middle).max() < 0.15
