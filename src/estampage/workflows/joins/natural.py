"""The stretches of a scan's edge that look like natural rim or a suture, for a person to confirm."""

from dataclasses import dataclass
from typing import Literal

from estampage.collection import Collection, Scan
from estampage.joins.edges.natural import propose_natural_edges
from estampage.workflows.scans.pieces import PIECES


@dataclass(frozen=True)
class ProposedEdge:
    kind: Literal["rim", "suture"]
    line_px: list[list[float]]
    """(x, y) in the original, clockwise along the outline: as rim is marked."""


def proposed_edges(collection: Collection, scan: Scan) -> list[ProposedEdge]:
    """Propose rims and sutures, but for what is marked as rim already. A photograph gets none."""
    return [
        ProposedEdge(edge.kind, (edge.line_mm.astype(float) / scan.mm_per_px).round(1).tolist())
        for piece in PIECES.value(collection, scan)
        for edge in propose_natural_edges(piece)
    ]
