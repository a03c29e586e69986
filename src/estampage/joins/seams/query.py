"""One piece, made ready to be tried against many."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from estampage.imaging.geometry import Pose
from estampage.joins.edges.encoder import UNSEARCHED, EdgeCodes, encode_edge, interleaved
from estampage.joins.edges.features import measure_edge, turned
from estampage.joins.edges.library import Library
from estampage.joins.edges.paint import likely_pairs
from estampage.joins.fitting import as_complex, edge_field
from estampage.joins.models import JoinModels
from estampage.joins.pieces import Piece
from estampage.joins.seams.batch import SeamBatch
from estampage.joins.seams.measures import SEAM, measure_seams
from estampage.joins.seams.posing import hold_seams, pose_runs, settle_seams, slide_seams

MAX_OVERLAP_MM2 = 25.0
MAX_MEAN_OVERLAP_MM = 0.6
"""A long seam may overlap by more than `MAX_OVERLAP_MM2`, up to this depth on average."""
SHORTEST_SEAM_MM = 6


def posed_seams(rows: np.ndarray, turns: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """Make `SEAM`s that have only their other piece and its pose."""
    seams = np.zeros(len(rows), SEAM)
    seams["b"], seams["turn"], seams["shift"] = rows, turns, shifts
    return seams


def seam_pose(seam: np.void) -> Pose:
    """Return the pose of a seam or a candidate, from b's millimetres to a's."""
    return Pose(float(np.angle(seam["turn"])), float(seam["shift"].real), float(seam["shift"].imag))


def stretch(ring_mm: np.ndarray, first: int, points: int) -> np.ndarray:
    """Return so many points of a ring from the first, going round past its end."""
    return ring_mm[np.arange(int(first), int(first) + int(points)) % len(ring_mm)]


def seam_points(seams: np.ndarray, library: Library) -> np.ndarray:
    """Return (n, 3) complex points of b's side of some seams or candidates: both ends and the middle."""
    rows, along = seams["b"][:, None], (seams["points_b"][:, None] * [0.1, 0.5, 0.9]).astype(int)
    at = library.starts[rows] + (seams["at_b"][:, None] + along) % library.pieces["points"][rows]
    return np.asarray(as_complex(library.rings_mm)[at])


class Query:
    """The fixed piece `a` of every seam that it returns."""

    def __init__(
        self,
        own: Library,
        row: int,
        models: JoinModels,
        among: Library | None = None,
        *,
        chosen: np.ndarray | None = None,
    ) -> None:
        """Prepare `row` of `own` to meet rows of `among`, or else of `own` too.

        `chosen` limits the search to some of the ring's points.
        """
        self.own, self.row, self.library, self.chosen = own, row, among or own, chosen
        self.models, self.is_photograph = models, bool(own.pieces["photograph"][row])
        self.library.release_pages()
        self._field = edge_field(own.ring_mm(row), photograph=self.is_photograph)
        self._rings = as_complex(self.library.rings_mm)

    @cached_property
    def piece(self) -> Piece:
        piece = self.own.piece(self.row)
        return piece if self.chosen is None else replace(piece, searchable=piece.searchable & self.chosen)

    @cached_property
    def _edge_features(self) -> np.ndarray:
        return measure_edge(self.piece).along

    def codes(self, turn: float = 0.0) -> EdgeCodes:
        """Return codes for every ring point, to meet pieces that must be turned by about `turn` to fit.

        Those for no turn are stored. Any others are made for the even points, and stand for the odd ones too.
        """
        if turn:
            even = encode_edge(turned(self._edge_features, -turn), self.piece.searchable, self.models.encoder)
            return interleaved(even, even)
        stored = self.own.edge_codes(self.row)
        if self.chosen is None:
            return stored
        return EdgeCodes(stored.codes, np.where(self.chosen, stored.bias, np.float32(UNSEARCHED)))

    def pose(self, runs: np.ndarray) -> np.ndarray:
        """Pose each run, and return its `SEAM`, not yet measured."""
        seams = np.zeros(len(runs), SEAM)
        seams["run_score"] = runs["score"]
        pose_runs(self._field, self._rings, self.library.starts, runs, seams)
        return seams

    def settle(self, rows: np.ndarray, turns: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        """Move each rough pose to the nearest fit, and return its `SEAM`, not yet measured."""
        seams = posed_seams(rows, turns, shifts)
        settle_seams(self._field, self._rings, self.library.starts, seams)
        return seams

    def pose_along_paint(self, allowed: np.ndarray, count: int) -> np.ndarray:
        """Find up to `count` poses, not yet measured, in which a line of paint runs on into another piece."""
        own, usable = self.own.paint_of(self.row), np.repeat(allowed, self.library.traits["paint_lines"])
        rows = np.repeat(np.arange(len(allowed)), self.library.traits["paint_lines"])[usable]
        mine, theirs = likely_pairs(own, others := self.library.paint_lines[usable], count)
        a, b = own[mine], others[theirs]
        turns, across_mm = -a["heading"] / b["heading"], self._field.gap_mm / np.cos(a["slant"])
        seams = posed_seams(rows[theirs], turns, a["at_mm"] - a["heading"] * across_mm - turns * b["at_mm"])
        pinned = (1j * a["heading"]).astype(complex)
        hold_seams(self._field, self._rings, self.library.starts, seams, b["point"].astype(int), pinned)
        return seams

    def slide(self, seams: np.ndarray, slides_mm: np.ndarray) -> np.ndarray:
        """Move measured seams clockwise along the edge, and return the new poses, not yet measured."""
        moved = seams.copy()
        slide_seams(self._field, self._rings, self.library.starts, moved, slides_mm)
        return posed_seams(moved["b"], moved["turn"], moved["shift"])

    def measure_geometry(self, seams: np.ndarray, codes: EdgeCodes) -> None:
        """Fill in posed seams: where they run, and how the edges meet there."""
        others = self.library
        measure_seams(
            self._field, codes.mates, codes.bias, self._rings, others.starts, others.codes, others.bias, seams
        )

    def batch(self, seams: np.ndarray) -> SeamBatch:
        """Hand seams whose geometry is measured to the kinds of evidence."""
        return SeamBatch(self.own, self.row, self._field, self.library, seams, self.models)

    def is_possible(self, seams: np.ndarray) -> np.ndarray:
        """Say which measured seams touch, off the rim, with no more overlap than an outline's error."""
        library = self.library
        allowed_mm2 = np.maximum(MAX_OVERLAP_MM2, MAX_MEAN_OVERLAP_MM * seams["length_mm"])
        possible = (seams["length_mm"] >= SHORTEST_SEAM_MM) & (seams["overlap_mm2"] <= allowed_mm2)
        middle_a = (seams["at_a"] + seams["points_a"] // 2) % self.own.pieces["points"][self.row]
        middle_b = (seams["at_b"] + seams["points_b"] // 2) % library.pieces["points"][seams["b"]]
        possible &= self.own.searchable[self.own.starts[self.row] + middle_a]
        possible &= library.searchable[library.starts[seams["b"]] + middle_b]
        if self.chosen is not None:
            chosen_before = np.cumsum(np.tile(self.chosen, 3))
            shared = chosen_before[seams["at_a"] + seams["points_a"]] - chosen_before[seams["at_a"]]
            possible &= 2 * shared >= np.minimum(seams["points_a"], self.chosen.sum())
        return np.asarray(possible)
