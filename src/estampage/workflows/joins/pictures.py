"""Pictures of joins and groups."""

from collections.abc import Sequence

from estampage.collection import Collection
from estampage.collection.assemblies import Placement, place_pair
from estampage.collection.outlines import scan_picture
from estampage.imaging.stitching import PosedPiece, Stitched, stitch
from estampage.workflows.joins.join import Join


def join_placements(collection: Collection, join: Join) -> list[Placement]:
    """a, b, then the other members of their groups, in a's frame."""
    placements = place_pair(collection, join.a, join.b, join.b_to_a)
    return placements + [place_pair(collection, join.a, scan, pose)[1] for scan, pose in join.companions]


def draw(collection: Collection, placements: Sequence[Placement], *, longest_px: int = 800) -> Stitched:
    """The pieces stitched by their masks."""
    pieces = [
        PosedPiece(scan_picture(collection, one.scan).grey, one.scan.mm_per_px, one.outline, one.pose)
        for one in placements
    ]
    return stitch(pieces, longest_px=longest_px)
