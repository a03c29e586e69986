"""Moving a piece that a person has laid near another to the best fit there."""

import numpy as np

from estampage.collection import Collection, Scan
from estampage.collection.assemblies import Placement, place_pair
from estampage.collection.outlines import scan_picture
from estampage.imaging.geometry import Pose
from estampage.joins.edges.library import Library
from estampage.joins.evidence import SEAM_EVIDENCE, weigh
from estampage.joins.groups import distances_mm
from estampage.joins.pieces import Piece, cut_pieces
from estampage.joins.seams.query import Query, seam_pose
from estampage.joins.search import measure_quickly
from estampage.workflows.joins.preparing import collection_models

REACH_MM = 6.0
REACH_DEGREES = 10.0


def snap(collection: Collection, a: Scan, b: Scan, b_to_a: Pose) -> Pose | None:
    """The best pose within about 6 mm and 10° of `b_to_a`, or None if the edges do not meet there."""
    models = collection_models(collection)
    placements = place_pair(collection, a, b, b_to_a)
    library = Library.joined([Library.of(_piece(collection, one), models) for one in placements])
    ring = b_to_a.apply(library.ring_mm(1))
    pivot = complex(*ring[distances_mm(ring, library.ring_mm(0)).argmin()])

    steps = np.linspace(-1, 1, 7)
    twist, across, down = (grid.ravel() for grid in np.meshgrid(steps, steps, steps))
    twist = np.exp(1j * np.radians(REACH_DEGREES) * twist)
    shifts = twist * (complex(b_to_a.x_mm, b_to_a.y_mm) - pivot) + pivot + REACH_MM * (across + 1j * down)
    query = Query(library, 0, models)
    seams = query.settle(np.ones(len(twist), int), twist * np.exp(1j * b_to_a.angle), shifts)
    evidence = weigh(measure_quickly(query, seams, turn=b_to_a.angle, any_rotation=True), models.ranker)
    fit = evidence[
        :, [list(SEAM_EVIDENCE).index(kind) for kind in ("edges", "rim", "strokes", "colour")]
    ].sum(axis=1)
    possible = query.is_possible(seams)
    return seam_pose(seams[possible][fit[possible].argmax()]) if possible.any() else None


def _piece(collection: Collection, placement: Placement) -> Piece:
    scan = placement.scan
    return cut_pieces(scan_picture(collection, scan).grey, scan.dpi, [placement.outline], medium=scan.medium)[
        0
    ]
