"""Moving a piece that a person has laid near another to the best fit there."""

from itertools import product

import numpy as np

from estampage.collection import Collection, Scan
from estampage.collection.assemblies import Placement, place_pair
from estampage.collection.outlines import scan_picture
from estampage.imaging.geometry import Pose
from estampage.joins.edges.library import Library
from estampage.joins.evidence import SEAM_EVIDENCE, weigh
from estampage.joins.groups import distances_mm
from estampage.joins.pieces import Piece, cut_pieces, with_holes
from estampage.joins.seams.query import Query, seam_pose
from estampage.joins.search import measure_quickly
from estampage.workflows.joins.preparing import collection_models

REACH_MM = 6.0
REACH_DEGREES = 10.0
NEAREST_POINTS = 20
"""So many points of two rings say how near they lie."""
POSING_KINDS = ("edges", "whole seam", "rim", "strokes", "colour")


def snap(collection: Collection, a: Scan, b: Scan, b_to_a: Pose) -> Pose | None:
    """Find the best pose within about 6 mm and 10° of `b_to_a`, or None if the edges do not meet there."""
    models = collection_models(collection)

    def gaps_mm(pair: tuple[Piece, ...]) -> np.ndarray:
        return distances_mm(b_to_a.apply(pair[1].ring_mm), pair[0].ring_mm)

    pairs = product(*(_edge_and_holes(collection, one) for one in place_pair(collection, a, b, b_to_a)))
    nearest = min(pairs, key=lambda pair: np.sort(gaps_mm(pair))[:NEAREST_POINTS].mean())
    library = Library.joined([Library.of(piece, models) for piece in nearest])
    pivot = complex(*b_to_a.apply(nearest[1].ring_mm[gaps_mm(nearest).argmin()]))

    steps = np.linspace(-1, 1, 7)
    twist, across, down = (grid.ravel() for grid in np.meshgrid(steps, steps, steps))
    twist = np.exp(1j * np.radians(REACH_DEGREES) * twist)
    shifts = twist * (complex(b_to_a.x_mm, b_to_a.y_mm) - pivot) + pivot + REACH_MM * (across + 1j * down)
    query = Query(library, 0, models)
    seams = query.settle(np.ones(len(twist), int), twist * np.exp(1j * b_to_a.angle), shifts)
    evidence = weigh(measure_quickly(query, seams, turn=b_to_a.angle), models.ranker)
    fit, possible = evidence[:, np.isin(SEAM_EVIDENCE, POSING_KINDS)].sum(axis=1), query.is_possible(seams)
    return seam_pose(seams[possible][fit[possible].argmax()]) if possible.any() else None


def _edge_and_holes(collection: Collection, placement: Placement) -> list[Piece]:
    """Cut a placed outline out of its scan, and list it with its holes."""
    scan, outline = placement.scan, placement.outline
    (piece,) = cut_pieces(scan_picture(collection, scan).grey, scan.dpi, [outline], medium=scan.medium)
    return with_holes(piece, outline.holes_mm)
