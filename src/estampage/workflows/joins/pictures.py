"""Pictures of joins and groups."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from estampage.collection import Collection
from estampage.collection.assemblies import Placement, place_pair
from estampage.collection.outlines import scan_picture
from estampage.imaging.stitching import PosedPiece, Stitched, stitch
from estampage.joins.contact import Contact, measure_contact, overlap_mm2
from estampage.workflows.joins.join import Join


def join_placements(collection: Collection, join: Join) -> list[Placement]:
    """a, b, then the other members of their groups, in a's frame."""
    placements = place_pair(collection, join.a, join.b, join.b_to_a)
    return placements + [place_pair(collection, join.a, scan, pose)[1] for scan, pose in join.companions]


def with_measures(join: Join, contact: Contact) -> Join:
    """Give a candidate the measures of its whole seam, so that its evidence is worded with those.

    Edges that lie too far apart to touch, as worn ones may, keep the search's own.
    """
    measured = {name: getattr(contact, name) for name in ("length_mm", "gap_mm", "overlap_mm2")}
    return replace(join, measures=join.measures | measured) if contact.length_mm else join


def measured(collection: Collection, join: Join) -> Join:
    """Do what `with_measures` does where no picture is wanted, from what the search stored if it can."""
    a, b = (piece.laid for piece in place_pair(collection, join.a, join.b, join.b_to_a))
    if join.contact_mm is None:
        return with_measures(join, measure_contact(a, b))
    length_mm, gap_mm = join.contact_mm
    return with_measures(join, Contact([], length_mm, gap_mm, overlap_mm2(a, b), touching=bool(length_mm)))


def draw(
    collection: Collection, placements: Sequence[Placement], *, longest_px: int = 800
) -> tuple[np.ndarray, tuple[float, float, float, float]]:
    """The pieces stitched by their masks, and the box that they fill. With a colour photograph it is RGB."""
    pictures = [scan_picture(collection, one.scan) for one in placements]
    colours = [
        picture.colour if one.scan.medium == "photograph" else None
        for one, picture in zip(placements, pictures, strict=True)
    ]

    def plane(channel: int) -> Stitched:
        greys = (
            picture.grey if colour is None else colour[..., channel]
            for picture, colour in zip(pictures, colours, strict=True)
        )
        pieces = [
            PosedPiece(grey, one.scan.mm_per_px, one.outline, one.pose)
            for grey, one in zip(greys, placements, strict=True)
        ]
        return stitch(pieces, longest_px=longest_px)

    planes = [plane(channel) for channel in range(1 if all(colour is None for colour in colours) else 3)]
    return np.dstack([one.grey for one in planes]).squeeze(), planes[0].box_mm
