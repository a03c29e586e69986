"""From a collection's scans to encoded pieces, in this process or another."""

from collections.abc import Sequence
from pathlib import Path

from estampage.collection import Collection, Scan, kinds
from estampage.collection.outlines import ready_outlines, scan_outlines, scan_picture, scan_rim_mm
from estampage.errors import EstampageError
from estampage.imaging.outlines import Outlined
from estampage.joins.edges.library import Library
from estampage.joins.models import JoinModels
from estampage.joins.pieces import cut_pieces


def encode_scans(folder: Path, models: JoinModels, scans: Sequence[Scan]) -> list[list[Library] | None]:
    """For each scan, a library for each of its outlines; or None if its picture cannot be read."""
    with Collection(folder) as collection:
        ready = ready_outlines(collection, scans)
        return [_encode(collection, scan, ready.get(scan.key), models) for scan in scans]


def _encode(
    collection: Collection, scan: Scan, found: Outlined | None, models: JoinModels
) -> list[Library] | None:
    try:
        found, picture = found or scan_outlines(collection, scan), scan_picture(collection, scan)
    except EstampageError:
        return None
    pieces = cut_pieces(
        picture.grey,
        scan.dpi,
        found.outlines,
        medium=scan.medium,
        rim_mm=scan_rim_mm(collection, scan),
        rim_checked=collection.decision(kinds.RIM, scan.key) is not None,
        colour=picture.colour,
    )
    return [Library.of(piece, models) for piece in pieces]
