"""Turning a piece over: the scan of its other side, laid where the piece then lies."""

from dataclasses import dataclass

from estampage.collection import Collection
from estampage.collection.assemblies import Placement
from estampage.collection.outlines import scan_outlines
from estampage.imaging.reverses import fit_ring


@dataclass(frozen=True, eq=False)
class OtherSide:
    placement: Placement
    """Posed in the piece's frame with x negated."""
    gap_mm: float
    """How closely the two sides' outlines agree."""


def other_side(collection: Collection, piece: Placement, side: str) -> OtherSide | None:
    """The piece turned over from left to right, if its fragment has a scan of that side.

    Catalogues leave the obverse unmarked, so a scan of unknown side counts as one.
    """
    mirrored = piece.pose.apply(piece.outline.points_mm) * [-1, 1]
    fits = [
        (fit_ring(outline.points_mm, mirrored, -piece.pose.angle), scan, outline)
        for scan in collection.scans_of(piece.scan.fragment)
        if (scan.side or "obverse") == side and scan != piece.scan and scan.unscaled == piece.scan.unscaled
        for outline in scan_outlines(collection, scan).outlines
    ]
    if not fits:
        return None
    fit, scan, outline = min(fits, key=lambda one: (one[1].medium != piece.scan.medium, one[0].gap_mm))
    return OtherSide(Placement(scan, outline, fit.pose), fit.gap_mm)
