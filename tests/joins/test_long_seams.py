"""Seams of several stretches, notches and holes."""

import numpy as np
import pytest
import shapely

from estampage.imaging import masks
from estampage.imaging.geometry import Outline, Pose
from estampage.joins.best_pose import best_pose
from estampage.joins.edges.index import Finder
from estampage.joins.edges.library import Library
from estampage.joins.evidence import COLUMNS
from estampage.joins.models import SHIPPED
from estampage.joins.pieces import PX_PER_MM, cut_piece, merge_pieces, mirrored, with_holes
from estampage.joins.seams.query import Query, seam_pose
from estampage.joins.search import SearchSettings, measure_quickly, search_piece

ANGLES = np.linspace(0, 2 * np.pi, 240, endpoint=False)
RADII = (
    16 + 3 * np.sin(2 * ANGLES) + 2 * np.sin(3 * ANGLES + 1) + np.sin(7 * ANGLES) + 0.5 * np.sin(13 * ANGLES)
)
ISLAND = shapely.Polygon(RADII[:, None] * np.column_stack([np.cos(ANGLES), np.sin(ANGLES)]))
PLATE = shapely.box(-45, -45, 45, 45) - ISLAND.buffer(1.1)
SCANNED = Pose(0.15, 30, 40)


def pieces_of(shape, pose=None):
    """A black piece of this shape, and its holes."""
    edge, *holes = (
        (pose or Pose()).apply(np.array(ring.coords)[:-1]) for ring in (shape.exterior, *shape.interiors)
    )
    corner = edge.min(axis=0).round() - 5
    size = ((edge.max(axis=0) + 5 - corner) * PX_PER_MM).astype(int)[::-1]
    ink = masks.polygon_mask(size, *((ring - corner) * PX_PER_MM for ring in (edge, *holes))).astype(
        np.float32
    )
    return with_holes(cut_piece(ink, PX_PER_MM, Outline.around(edge), corner_mm=corner), holes)


def library_of(*pieces):
    return Library.joined([Library.of(piece, SHIPPED) for piece in pieces])


def partners(library, row, others):
    allowed = np.isin(np.arange(len(library)), others)
    return search_piece(Finder(library), row, allowed, SearchSettings(), SHIPPED)


def measures_of(a, b, start=None):
    query, start = Query(library_of(a, b), 0, SHIPPED), start or Pose()
    seams = query.settle(
        np.array([1]), np.exp([1j * start.angle]), np.array([complex(start.x_mm, start.y_mm)])
    )
    return dict(zip(COLUMNS, measure_quickly(query, seams)[0], strict=True)), seams[0]


def off_mm(pose):
    points = np.array(ISLAND.exterior.coords)
    return np.linalg.norm(pose.apply(points) - points, axis=1).max()


@pytest.mark.parametrize("scale", [1, 0.97, 1.03])
def test_a_piece_and_its_hole_find_each_other_even_if_the_paper_stretched(scale):
    island = shapely.affinity.scale(ISLAND, scale, scale, origin=(0, 0))
    library = library_of(*pieces_of(PLATE), *pieces_of(island, SCANNED))
    assert library.is_hole.tolist() == [False, True, False]
    from_hole, from_piece = partners(library, 1, [2])[0], partners(library, 2, [0, 1])[0]
    assert from_piece["b"] == 1
    assert max(off_mm(seam_pose(from_hole) @ SCANNED), off_mm(SCANNED.inverse() @ seam_pose(from_piece))) < 1
    assert from_hole["length_mm"] > 0.95 * ISLAND.length


def test_the_best_pose_of_two_pieces_may_be_in_a_hole_of_either():
    library = library_of(*pieces_of(PLATE), *pieces_of(ISLAND, SCANNED))
    forth, back = (seam_pose(best_pose(library, *rows, SHIPPED).candidate) for rows in ((0, 2), (2, 0)))
    assert max(off_mm(forth @ SCANNED), off_mm(back.inverse() @ SCANNED)) < 1


def test_a_hole_takes_no_larger_piece_and_no_other_hole():
    library = library_of(*pieces_of(PLATE), *pieces_of(PLATE, SCANNED), *pieces_of(ISLAND))
    assert library.fitting(library, 1).tolist() == [False, False, False, False, True]
    assert library.fitting(library, 0).tolist() == [True, False, True, False, True]
    assert list(library.with_holes(3)) == list(library.with_holes(2)) == [2, 3]


def test_the_bone_lies_outside_a_hole_and_outside_its_mirror_image():
    _, hole = pieces_of(PLATE)
    for one in (hole, mirrored(hole)):
        assert one.is_hole
        assert np.mean(one.mask() == (one.ink > 100)) > 0.97


def test_a_seam_is_all_its_stretches_and_its_pose_rests_on_them_all():
    _, hole = pieces_of(PLATE)
    chipped = ISLAND - shapely.Point(0, 18).buffer(9) - shapely.Point(0, -18).buffer(9)
    measures, seam = measures_of(hole, pieces_of(chipped)[0], Pose(0.05, 1, -0.5))
    assert np.count_nonzero(seam["stretches_b"][:, 1]) == 2
    assert measures["length_mm"] == pytest.approx(seam["stretches_b"][:, 1].sum(), abs=2)
    assert measures["length_mm"] > 1.5 * seam["points_b"]
    assert off_mm(seam_pose(seam)) < 0.6


def test_the_more_a_seam_goes_round_a_piece_the_more_it_wraps():
    (island,) = pieces_of(ISLAND)
    sides = [pieces_of(PLATE & shapely.box(-45, -45, 45, bottom))[-1] for bottom in (-10, 5, 45)]
    bay, notch, hole = (measures_of(side, island)[0] for side in sides)
    assert bay["wrap_mm"] < notch["wrap_mm"] / 2 < hole["wrap_mm"] / 4
    assert hole["wrap_mm"] == pytest.approx(hole["length_mm"], rel=0.05)
    assert (notch["tenths_of_hole"], hole["tenths_of_hole"]) == pytest.approx((0, 8.7), abs=0.3)


def test_a_group_has_the_holes_between_its_members_and_those_that_they_leave_unfilled():
    halves = [PLATE & shapely.box(-45, top, 45, top + 44.5) for top in (-45, 0.5)]
    _, hole = merge_pieces([pieces_of(half)[0] for half in halves], [Pose(), Pose()])
    assert -Outline(hole.ring_mm).area_mm2 == pytest.approx(ISLAND.buffer(1.1).area, rel=0.04)

    def holes_left(filling):
        return merge_pieces([*pieces_of(PLATE), *pieces_of(filling)], [Pose()] * 3)[1:]

    assert holes_left(ISLAND) == []
    (rest,) = holes_left(ISLAND & shapely.box(-45, -45, 0, 45))
    assert rest.ring_mm[:, 0].min() == pytest.approx(0, abs=1.2)
