from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from estampage.imaging.geometry import Outline, Pose
from estampage.joins.edges.features import EVEN_CHANNELS, measure_edge
from estampage.joins.edges.index import Finder
from estampage.joins.edges.library import Library
from estampage.joins.edges.margins import BIAS, STROKE
from estampage.joins.evidence import COLUMNS, SEAM_EVIDENCE, under_ceilings, weigh
from estampage.joins.evidence.seam_strips import seam_strips
from estampage.joins.evidence.strokes import slide_to_strokes
from estampage.joins.models import SHIPPED
from estampage.joins.paper.isn import seam_patches
from estampage.joins.pieces import PX_PER_MM, Piece, edge_ring, merge_pieces, mirrored
from estampage.joins.seams.query import Query, posed_seams, seam_pose
from estampage.joins.search import SearchSettings, measure_quickly, propose, quick_scores

X = np.linspace(0, 40, 161)
CRACK = np.column_stack([X, 2.5 * np.sin(X / 4) + 1.2 * np.sin(X / 1.9)])
UPPER = np.vstack([CRACK - [0, 0.55], [[40, -25], [0, -25]]])
LOWER = np.vstack([CRACK - [0, -0.55], [[40, 25], [0, 25]]])


def piece(ring, grooves_x=()):
    corner = ring.min(axis=0).round() - 3
    ink = np.full((np.ceil(ring.max(axis=0) + 3 - corner) * PX_PER_MM).astype(int)[::-1], 200, np.uint8)
    for x in grooves_x:
        column = round((x - corner[0]) * PX_PER_MM)
        ink[:, column - 2 : column + 2] = 0
    edge = edge_ring(Outline.around(ring))
    solid = Piece(edge, ink, corner, np.ones(len(edge), bool))
    return Piece(edge, ink * solid.mask(), corner, solid.searchable)


def fitted(a, b, start, settle=True):
    query = Query(Library.joined([Library.of(one, SHIPPED) for one in (a, b)]), 0, SHIPPED)
    turn, shift = np.exp([1j * start.angle]), np.array([complex(start.x_mm, start.y_mm)])
    seams = query.settle(np.array([1]), turn, shift)
    if not settle:
        seams["turn"], seams["shift"] = turn, shift
    measures = measure_quickly(query, seams)
    return query, seams, dict(zip(COLUMNS, measures[0], strict=True))


@given(
    st.builds(Pose, st.floats(-3, 3), st.floats(-90, 90), st.floats(-90, 90)),
    st.builds(Pose, st.floats(-0.03, 0.03), st.floats(-1, 1), st.floats(-0.8, 0.8)),
)
def test_a_rough_pose_settles_into_the_true_one(scanned, error):
    _, seams, measures = fitted(piece(UPPER), piece(scanned.apply(LOWER)), error @ scanned.inverse())
    assert np.abs((seam_pose(seams[0]) @ scanned).apply(CRACK) - CRACK).max() < 0.5
    assert measures["length_mm"] == pytest.approx(46, abs=6)
    assert measures["gap_mm"] == pytest.approx(1.1, abs=0.3)
    assert measures["overlap_mm2"] == 0


def test_overlap_is_measured_and_rules_a_pose_out():
    query, seams, measures = fitted(piece(UPPER), piece(LOWER), Pose(0, 0, -3.1), settle=False)
    assert measures["overlap_mm2"] == pytest.approx(80, rel=0.25)
    assert not query.is_possible(seams)[0]


def test_a_rim_that_runs_on_differs_from_a_step():
    flush = fitted(piece(UPPER), piece(LOWER), Pose())[2]
    assert min(flush["rim1_straight"], flush["rim2_straight"]) > 0.95
    assert max(flush["rim1_step_mm"], flush["rim2_step_mm"]) < 0.5
    splayed = np.vstack([LOWER[:-2], [[65, 25], [-25, 25]]])
    assert fitted(piece(UPPER), piece(splayed), Pose())[2]["rim1_straight"] < 0.8


@pytest.mark.parametrize(("below", "crossing", "stopping"), [((8, 26), 2, 0), ((8, 32), 1, 2), ((), 0, 2)])
def test_grooves_are_counted_as_crossing_or_stopping(below, crossing, stopping):
    measures = fitted(piece(UPPER, (8, 26)), piece(LOWER, below), Pose())[2]
    assert (measures["strokes_crossing"], measures["strokes_stopping"]) == (crossing, stopping)


def test_the_patch_has_the_seam_level_through_its_middle():
    turn = Pose(1.0)
    query, seams, _ = fitted(piece(turn.apply(UPPER)), piece(LOWER), turn)
    bodies = seam_patches(query, seams, 64)[0, 1, :, 8:-8]
    assert bodies[:20].min() == bodies[-20:].min() == 127
    assert (bodies[24:40].min(axis=0) < 100).all()


def test_the_strip_shows_a_groove_at_one_place_on_both_sides_however_they_were_scanned():
    def strip(scanned):
        lower = merge_pieces([piece(LOWER, (19,))], [scanned])[0]
        query, seams, _ = fitted(piece(UPPER, (19,)), lower, scanned.inverse())
        return seam_strips(query.batch(seams))[0].astype(float)

    upright, turned = strip(Pose()), strip(Pose(1.0, 30, -8))
    unlike, slid = (np.abs(upright - np.roll(turned, by, axis=2))[..., 16:-16].mean() for by in (0, 6))
    assert unlike < 0.6 * slid
    in_a, in_b = upright[:, STROKE - BIAS]
    assert min(in_a.max(), in_b.max()) > 50 > 10 > max(np.median(in_a), np.median(in_b))
    assert abs(in_a.argmax() - in_b.argmax()) <= 3


ABOVE = np.array([[0, -25], [40, -25], [40, -0.55], [0, -0.55]])
BELOW = np.array([[0, 0.55], [40, 0.55], [40, 25], [0, 25]])
GROOVES_X = (7, 12, 21, 24, 33)


def test_strokes_that_run_on_speak_for_a_straight_seam_and_those_that_stop_against_it():
    def strokes(below):
        measures = fitted(piece(ABOVE, GROOVES_X), piece(BELOW, below), Pose())[2]
        return weigh(np.float32([list(measures.values())]), SHIPPED.ranker)[0, SEAM_EVIDENCE.index("strokes")]

    assert strokes(GROOVES_X) > 1
    assert max(strokes(()), strokes((3, 16, 29))) < 0


def test_no_ranker_can_make_a_stroke_that_stops_speak_for_a_join():
    def most(below):
        measures = fitted(piece(ABOVE, GROOVES_X), piece(BELOW, below), Pose(), settle=False)[2]
        generous = np.full((1, len(SEAM_EVIDENCE)), 9.0)
        return under_ceilings(generous, measures)[0, SEAM_EVIDENCE.index("strokes")]

    assert most(()) < most(GROOVES_X[:1]) < 0
    assert most(GROOVES_X[:4]) == most(GROOVES_X) == 9


def test_bright_speckle_is_no_stroke():
    speckled = piece(ABOVE)
    for y, x in np.random.default_rng(0).integers(0, speckled.ink.shape, (1500, 2)):
        speckled.ink[y : y + 3, x : x + 3] = 0
    assert fitted(speckled, piece(BELOW), Pose())[2]["strokes_stopping"] == 0


def test_the_strokes_say_where_along_a_straight_seam_the_pieces_lie():
    query, seams, _ = fitted(piece(ABOVE, GROOVES_X), piece(BELOW, GROOVES_X), Pose(0, 2.0, 0), settle=False)
    (slid,) = slide_to_strokes(query, seams)
    assert seam_pose(slid).apply(np.array([20, 0])) == pytest.approx([20, 0], abs=0.6)


@pytest.mark.parametrize("off_mm", [-10.5, 8])
def test_a_straight_seam_that_starts_far_from_its_place_is_slid_there(off_mm):
    query, *_ = fitted(piece(ABOVE, GROOVES_X), piece(BELOW, GROOVES_X), Pose())
    start = posed_seams(np.array([1]), np.array([1]), np.array([off_mm]))
    nobody, score = np.zeros(2, bool), partial(quick_scores, SHIPPED)
    seams, _ = propose(query, Finder(query.library), nobody, SearchSettings(), score, [start])
    assert seam_pose(seams[0]).apply(np.array([20, 0])) == pytest.approx([20, 0], abs=1)


def test_joined_pieces_have_one_outline_without_their_seam():
    moved = Pose(0.4, 30, -12)
    whole = merge_pieces([piece(UPPER), piece(moved.apply(LOWER))], [Pose(), moved.inverse()])[0]
    assert Outline(whole.ring_mm).area_mm2 == pytest.approx(40 * 50, rel=0.03)
    assert len(whole.ring_mm) == pytest.approx(180, abs=8)


def test_a_mirror_negates_the_odd_channels_only():
    """Training mirrors features instead of pictures, and relies on this."""
    original = piece(UPPER, (8, 26))
    flipped = measure_edge(mirrored(original)).along
    expected = np.roll(measure_edge(original).along[::-1], -1, axis=0)
    expected[:, EVEN_CHANNELS:-1] *= -1
    assert np.abs(flipped - expected).mean(axis=0).max() < 0.06
