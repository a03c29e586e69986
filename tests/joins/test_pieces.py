from dataclasses import replace

import cv2
import numpy as np
import pytest

from estampage.imaging.geometry import Outline
from estampage.joins.edges.library import Library
from estampage.joins.edges.margins import RIM
from estampage.joins.edges.natural import propose_natural_edges
from estampage.joins.models import SHIPPED, JoinModels
from estampage.joins.pieces import cut_pieces, stretches_where

PX_PER_MM = 10


def rubbed(ring_mm, size_mm=(70, 70), **options):
    grey = np.full(np.multiply(size_mm[::-1], PX_PER_MM), 240, np.uint8)
    cv2.fillPoly(grey, [np.round(ring_mm * PX_PER_MM).astype(np.int32)], 30)
    return cut_pieces(grey, 25.4 * PX_PER_MM, [Outline.around(ring_mm)], **options)[0]


def test_an_edge_along_the_pictures_border_is_not_searched_but_a_corner_that_touches_it_is():
    piece = rubbed(np.array([[0, 10], [30, 0], [50, 30], [0, 40]], float))
    ((first, points),) = stretches_where(~piece.searchable)
    assert points == pytest.approx(30, abs=3)
    assert np.roll(piece.ring_mm, -first, axis=0)[:points, 0].max() < 0.5


def toothed_with_a_smooth_arc():
    """Teeth along the top, a winding break down the left, and a rim that sweeps from one to the other."""
    x, y, angle = np.arange(10, 60, 0.1), np.arange(60, 10, -0.1), np.linspace(0, np.pi / 2, 200)
    return np.vstack(
        [
            np.column_stack([x, 10 + 0.35 * np.sin(x * 4.5)]),
            10 + 50 * np.column_stack([np.cos(angle), np.sin(angle)]),
            np.column_stack([10 + 2 * np.sin(y / 2.5), y]),
        ]
    )


def test_teeth_are_proposed_as_a_suture_and_a_smooth_arc_as_rim():
    proposed = propose_natural_edges(rubbed(toothed_with_a_smooth_arc()))
    suture, rim = (
        np.vstack([one.line_mm for one in proposed if one.kind == kind]) for kind in ("suture", "rim")
    )
    assert min(len(suture), len(rim)) > 30
    assert suture[:, 1].max() < 12
    assert np.hypot(*(rim - 10).T) == pytest.approx(50, abs=2)


def test_a_persons_word_on_the_rim_replaces_the_guess():
    guessed, checked = (
        Library.of(rubbed(toothed_with_a_smooth_arc(), rim_checked=checked), SHIPPED)
        for checked in (False, True)
    )
    assert guessed.margins[:, RIM].max() > 50
    assert not checked.margins[:, RIM].any()
    assert checked.piece(0).rim_checked


def test_models_of_another_version_are_named(tmp_path):
    (damaged := tmp_path / "strip_network.onnx").write_bytes(b"not a network")
    assert SHIPPED.misfit() == ""
    assert JoinModels.within(tmp_path).misfit() == "edge_encoder.onnx"
    assert replace(SHIPPED, strip=damaged).misfit() == damaged.name
    assert replace(SHIPPED, encoder=SHIPPED.strokes).misfit() == SHIPPED.strokes.name


def test_a_piece_has_the_same_ink_wherever_it_lies_and_whatever_else_is_on_the_page():
    ring_mm = np.array([[10, 10], [40, 12], [36, 42], [12, 35]], float)

    def cut(shift_mm, neighbour):
        grey = np.full((1800, 1500), 240, np.uint8)
        cv2.fillPoly(grey, [((ring_mm + shift_mm) * PX_PER_MM).astype(np.int32)], 110)
        grey[100:800, 100:1400] = 0 if neighbour else grey[100:800, 100:1400]
        return cut_pieces(grey, 25.4 * PX_PER_MM, [Outline.around(ring_mm + shift_mm)])[0]

    alone, beside = cut(np.array([0, 0]), False), cut(np.array([70, 110]), True)
    assert beside.corner_mm - alone.corner_mm == pytest.approx([70, 110], abs=0.01)
    assert np.abs(alone.ink.astype(int) - beside.ink).mean() < 1
