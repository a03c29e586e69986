"""Edges that are no break: natural rim, which joins nothing, and sutures, which join only sutures."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from estampage.joins.edges.encoder import window_round
from estampage.joins.edges.features import measure_edge, tangents
from estampage.joins.edges.margins import SAMPLES_PER_POINT, margin_band, serration
from estampage.joins.models import SHIPPED, JoinModels
from estampage.joins.pieces import Piece, smooth_ring, stretches_where
from estampage.models import open_network

LIKELY_RIM = 0.5
SUTURE_TEETH_MM = 0.25
CORNER_RADIANS = 0.7
SHORTEST_MM = 8


@dataclass(frozen=True, eq=False)
class NaturalEdge:
    """A proposal, for a person to confirm or correct."""

    kind: Literal["rim", "suture"]
    line_mm: np.ndarray
    """(n, 2) points along the piece's edge, clockwise, in the millimetres of its scan."""


def rim_probability(along: np.ndarray, model: Path) -> np.ndarray:
    """For each sample of `EdgeFeatures.along`: the probability that it lies on natural rim."""
    (log_odds,) = open_network(model).run(None, {"input": window_round(along)})[0]
    each = np.interp(np.arange(len(along)), 4 * np.arange(len(log_odds)), log_odds, period=len(along))
    return np.asarray(1 / (1 + np.exp(-each)))


def propose_natural_edges(piece: Piece, models: JoinModels = SHIPPED) -> list[NaturalEdge]:
    """The stretches of a rubbing's edge that look like natural rim or a suture. None for a photograph."""
    if piece.colour is not None:
        return []
    heading = tangents(smooth_ring(piece.ring_mm @ [1, 1j], 2))
    straight = np.abs(np.angle(np.roll(heading, -2) / np.roll(heading, 2))) < CORNER_RADIANS
    suture = straight & (serration(margin_band(piece))[::SAMPLES_PER_POINT] >= SUTURE_TEETH_MM)
    rim = rim_probability(measure_edge(piece).along, models.rim)[::SAMPLES_PER_POINT] >= LIKELY_RIM
    found: dict[Literal["rim", "suture"], np.ndarray] = {"rim": rim & ~suture, "suture": suture}
    return [
        NaturalEdge(kind, piece.ring_mm.take(np.arange(first, first + points), axis=0, mode="wrap"))
        for kind, where in found.items()
        for first, points in stretches_where(where & piece.searchable)
        if points >= SHORTEST_MM
    ]
