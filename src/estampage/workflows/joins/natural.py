"""The stretches of a scan's edge that look like natural rim or a suture, for a person to confirm."""

from dataclasses import dataclass
from typing import Literal

from estampage.collection import Collection, Scan
from estampage.collection.outlines import scan_outlines, scan_picture, scan_rim_mm
from estampage.joins.edges.natural import propose_natural_edges
from estampage.joins.pieces import cut_pieces


@dataclass(frozen=True)
class ProposedEdge:
    kind: Literal["rim", "suture"]
    line_px: list[list[float]]
    """(x, y) in the original, clockwise along the outline: as rim is marked."""


def proposed_edges(collection: Collection, scan: Scan) -> list[ProposedEdge]:
    """Nothing is stored. What is already marked as rim is left out, and a photograph has no proposals."""
    pieces = cut_pieces(
        scan_picture(collection, scan).grey,
        scan.dpi,
        scan_outlines(collection, scan).outlines,
        medium=scan.medium,
        rim_mm=scan_rim_mm(collection, scan),
    )
    return [
        ProposedEdge(edge.kind, (edge.line_mm.astype(float) / scan.mm_per_px).round(1).tolist())
        for piece in pieces
        for edge in propose_natural_edges(piece)
    ]
