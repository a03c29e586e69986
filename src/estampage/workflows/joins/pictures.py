"""Pictures of joins and groups."""

from collections.abc import Sequence

from estampage.collection import Collection
from estampage.imaging.stitching import Cutout, Stitched, stitch
from estampage.workflows.joins.assemblies import Placement, place_pair
from estampage.workflows.joins.results import Join
from estampage.workflows.scans.outlines import scan_picture


def join_placements(collection: Collection, join: Join) -> list[Placement]:
    """a, b, then the other members of their groups, in a's frame."""
    placements = place_pair(collection, join.a, join.b, join.b_to_a)
    return placements + [place_pair(collection, join.a, scan, pose)[1] for scan, pose in join.companions]


def draw(collection: Collection, placements: Sequence[Placement], *, longest_px: int = 800) -> Stitched:
    """The pieces stitched by their masks."""
    cutouts = [
        Cutout(scan_picture(collection, one.scan).grey, one.scan.mm_per_px, one.outline, one.pose)
        for one in placements
    ]
    return stitch(cutouts, longest_px=longest_px)
