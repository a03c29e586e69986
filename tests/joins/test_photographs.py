import cv2
import numpy as np
import pytest

from estampage.imaging.geometry import Outline, Pose
from estampage.joins.edges.index import Finder
from estampage.joins.edges.library import Library
from estampage.joins.evidence import SEAM_EVIDENCE
from estampage.joins.models import SHIPPED
from estampage.joins.pieces import cut_pieces, merge_pieces
from estampage.joins.seams.query import Query, seam_pose
from estampage.joins.search import SearchSettings, search_piece

PX_PER_MM = 4
X = np.linspace(-35, 35, 141)
CRACK = np.column_stack([X, 5 * np.sin(X / 9) + 1.5 * np.sin(X / 3.7)])
UPPER = np.vstack([CRACK - [0, 1.6], [[30, -40], [-25, -45]]])
LOWER = np.vstack([CRACK + np.array([0, 1.6]), [[20, 45], [-38, 35]]])
RED, GREEN = (170, 70, 60), (90, 130, 100)


def photographed(ring_mm, bands, angle, exposure=1.0):
    """A piece of a wall with slanting bands of paint, as (x, colour), and the pose in which it was taken."""
    taken = Pose(0, 65, 65) @ Pose(angle)
    wall = np.full((130 * PX_PER_MM, 130 * PX_PER_MM, 3), (205, 200, 190), np.uint8)

    def pixels(points_mm):
        return [np.round(taken.apply(np.array(points_mm)) * PX_PER_MM).astype(np.int32)]

    for x, colour in bands:
        cv2.polylines(wall, pixels([[x - 20, -60], [x + 20, 60]]), False, colour, 8 * PX_PER_MM)
    own = cv2.fillPoly(np.zeros(wall.shape[:2], np.uint8), pixels(ring_mm), 1)
    rgb = cv2.convertScaleAbs(wall * own[..., None], alpha=exposure)
    outlines, grey = [Outline.around(taken.apply(ring_mm))], cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    return cut_pieces(grey, 25.4 * PX_PER_MM, outlines, medium="photograph", colour=rgb)[0], taken


def test_of_pieces_with_one_eroded_edge_the_one_whose_paint_runs_on_is_first_at_any_turn():
    paint = [(-15, RED), (18, GREEN)]
    taken = [
        photographed(UPPER, paint, 0.4),
        photographed(LOWER, [], 2.0),
        photographed(LOWER, [(-15, GREEN), (18, RED)], -1.0),
        photographed(LOWER, paint, 2.9, exposure=0.92),
        photographed(LOWER, [(2, RED)], 0.4),
    ]
    library = Library.joined([Library.of(piece, SHIPPED) for piece, _ in taken])
    found = search_piece(Finder(library), 0, np.arange(5) > 0, SearchSettings(any_rotation=True), SHIPPED)
    assert found["b"][0] == 3
    assert (taken[0][1].inverse() @ seam_pose(found[0]) @ taken[3][1]).apply(CRACK) == pytest.approx(
        CRACK, abs=2
    )
    assert found["evidence"][0, SEAM_EVIDENCE.index("colour")] > 1
    assert not found["evidence"][:, SEAM_EVIDENCE.index("strokes")].any()


def test_joined_photographs_keep_their_colours():
    taken = [photographed(UPPER, [(0, RED)], 1.0), photographed(LOWER, [(0, GREEN)], -2.0)]
    whole = merge_pieces([piece for piece, _ in taken], [pose.inverse() for _, pose in taken])[0]
    rgb = cv2.cvtColor(Library.of(whole, SHIPPED).piece(0).colour, cv2.COLOR_LAB2RGB)
    for place_mm, colour in (((-8, -24), RED), ((8, 24), GREEN)):
        x, y = np.round((place_mm - whole.corner_mm) * 2).astype(int)
        assert rgb[y, x].tolist() == pytest.approx(colour, abs=8)
    assert Outline(whole.ring_mm).area_mm2 > 4500


def test_a_band_of_paint_gives_the_pose_where_the_edges_no_longer_fit():
    ragged = np.vstack([np.column_stack([X, 2 + 1.2 * np.abs(np.sin(X / 5))]), LOWER[-2:]])
    level = np.vstack([np.column_stack([X, -1 - 0.8 * np.abs(np.sin(X / 3))]), UPPER[-2:]])
    taken = [photographed(level, [(5, RED)], 1.0), photographed(ragged, [(5, RED)], -2.2)]
    library = Library.joined([Library.of(piece, SHIPPED) for piece, _ in taken])
    assert library.traits["paint_lines"].tolist() == [4, 4]
    seams = Query(library, 0, SHIPPED).pose_along_paint(np.array([False, True]), 10)
    errors_mm = [
        np.abs((taken[0][1].inverse() @ seam_pose(seam) @ taken[1][1]).apply(CRACK) - CRACK).max()
        for seam in seams
    ]
    assert min(errors_mm) < 2.5
