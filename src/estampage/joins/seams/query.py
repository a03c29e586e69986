"""One piece, made ready to be tried against many."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from estampage.imaging.geometry import Pose
from estampage.joins.edges.encoder import CODE_STEP, EdgeCodes, encode_edge
from estampage.joins.edges.features import measure_edge, turned
from estampage.joins.edges.library import Library
from estampage.joins.fitting import as_complex, edge_field
from estampage.joins.models import JoinModels
from estampage.joins.pieces import Piece
from estampage.joins.seams.evidence import COLUMNS, measure_matrix
from estampage.joins.seams.measures import SEAM, measure_seams, pose_runs, settle_seams
from estampage.joins.seams.patches import PATCH_PX, seam_patch
from estampage.joins.seams.strips import STRIP_ROWS, STRIP_SAMPLES, seam_strip
from estampage.joins.seams.strokes import STROKE_MEASURES, measure_strokes

MAX_OVERLAP_MM2 = 25.0
SHORTEST_SEAM_MM = 6
USUAL_TURN_DEGREES = 7.0
VIEW = np.dtype([("patch", "u1", (2, PATCH_PX, PATCH_PX)), ("strip", "u1", (2, STRIP_ROWS, STRIP_SAMPLES))])
"""The pictures of a seam that the networks judge."""


def posed_seams(rows: np.ndarray, turns: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    seams = np.zeros(len(rows), SEAM)
    seams["b"], seams["turn"], seams["shift"] = rows, turns, shifts
    return seams


def seam_pose(seam: np.void) -> Pose:
    """From b's millimetres to a's."""
    return Pose(float(np.angle(seam["turn"])), float(seam["shift"].real), float(seam["shift"].imag))


def stretch(ring_mm: np.ndarray, first: int, points: int) -> np.ndarray:
    return ring_mm[np.arange(int(first), int(first) + int(points)) % len(ring_mm)]


class Query:
    """The fixed piece `a` of every seam that it returns."""

    def __init__(
        self,
        own: Library,
        row: int,
        models: JoinModels | Path,
        among: Library | None = None,
        *,
        chosen: np.ndarray | None = None,
    ) -> None:
        """`chosen` limits the search to some of the ring's points."""
        self.own, self.row, self.library, self.chosen = own, row, among or own, chosen
        self._encoder = models if isinstance(models, Path) else models.encoder
        self._field = edge_field(own.ring_mm(row))
        self._rings = as_complex(self.library.rings_mm)

    @cached_property
    def piece(self) -> Piece:
        piece = self.own.piece(self.row)
        return piece if self.chosen is None else replace(piece, searchable=piece.searchable & self.chosen)

    @cached_property
    def _along(self) -> np.ndarray:
        return measure_edge(self.piece).along

    def codes(self, turn: float = 0.0) -> EdgeCodes:
        """Codes for every ring point, to meet pieces that must be turned by about `turn` to fit."""
        return encode_edge(turned(self._along, -turn), self.piece.searchable, self._encoder, step=1)

    def stored_codes(self) -> EdgeCodes:
        """Coarser than `codes`, and free."""
        rows = self.own.code_rows(self.row)
        return EdgeCodes(
            *(np.repeat(part[rows], CODE_STEP, axis=0) for part in (self.own.codes, self.own.bias))
        )

    def pose(self, runs: np.ndarray) -> np.ndarray:
        """A `SEAM` for each run, posed but not yet measured."""
        seams = np.zeros(len(runs), SEAM)
        pose_runs(self._field, self._rings, self.library.starts, runs, seams)
        return seams

    def settle(self, rows: np.ndarray, turns: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        """A `SEAM` for each rough pose, moved to the nearest fit but not yet measured."""
        seams = posed_seams(rows, turns, shifts)
        settle_seams(self._field, self._rings, self.library.starts, seams)
        return seams

    def measure(self, seams: np.ndarray, codes: EdgeCodes, *, any_rotation: bool = False) -> np.ndarray:
        """Fill in posed seams, and return their matrix of measures."""
        others, surfaces = self.library, self.library.pieces["surface"]
        measure_seams(
            self._field, codes.mates, codes.bias, self._rings, others.starts, others.codes, others.bias, seams
        )
        measures = measure_matrix(seams, self.own.pieces["surface"][self.row], surfaces[seams["b"]])
        if any_rotation:
            measures[:, COLUMNS.index("turn_degrees")] = USUAL_TURN_DEGREES
        return measures

    def is_possible(self, seams: np.ndarray) -> np.ndarray:
        """Which measured seams touch, off the rim, with no more overlap than an outline's error."""
        library = self.library
        possible = (seams["length_mm"] >= SHORTEST_SEAM_MM) & (seams["overlap_mm2"] <= MAX_OVERLAP_MM2)
        middle_a = (seams["at_a"] + seams["points_a"] // 2) % self.own.pieces["points"][self.row]
        middle_b = (seams["at_b"] + seams["points_b"] // 2) % library.pieces["points"][seams["b"]]
        possible &= self.own.searchable[self.own.starts[self.row] + middle_a]
        possible &= library.searchable[library.starts[seams["b"]] + middle_b]
        if self.chosen is not None:
            chosen_before = np.cumsum(np.tile(self.chosen, 3))
            shared = chosen_before[seams["at_a"] + seams["points_a"]] - chosen_before[seams["at_a"]]
            possible &= 2 * shared >= np.minimum(seams["points_a"], self.chosen.sum())
        return np.asarray(possible)

    def look(self, seams: np.ndarray, measures: np.ndarray) -> np.ndarray:
        """Add the strokes to `measures`, and return each seam's `VIEW`."""
        a, views = self.piece, np.empty(len(seams), VIEW)
        corner_a, strokes = complex(*a.corner_mm), [COLUMNS.index(name) for name in STROKE_MEASURES]
        for number, seam in enumerate(seams):
            b = self.library.piece(seam["b"])
            other = b.ink, complex(*b.corner_mm), as_complex(b.ring_mm)
            measures[number, strokes] = measure_strokes(self._field, a.ink, corner_a, *other, seam)
            along_mm = stretch(a.ring_mm, seam["at_a"], seam["points_a"])
            views["patch"][number] = seam_patch(a, b, seam_pose(seam), along_mm)
            views["strip"][number] = seam_strip(a.ink, corner_a, self._field.ring, *other, seam)
        return views
