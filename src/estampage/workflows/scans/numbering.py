"""Correcting a number that was read from a printed page."""

import numpy as np
from PIL import Image, ImageDraw

from estampage.collection import Collection, Scan, kinds
from estampage.collection.derived import Rank
from estampage.collection.outlines import scan_picture
from estampage.errors import EstampageError
from estampage.messages import Message, tr
from estampage.names import parse_name
from estampage.workflows.scans import edits

SURROUNDINGS_MM = 18
"""A piece's number is printed within this distance of it."""
SURROUNDINGS_PX = 900


def correct_number(collection: Collection, scan: Scan, typed: str, *, author: str = "") -> None:
    """Give a scan the number that is printed beside it, such as `5590反`, or confirm the one that it has.

    If another fragment has that number, the scan becomes a further side of it. That is refused where
    the fragment may have that side already, since two pictures of one side may well be two bones.
    """
    with collection.gate():
        scan = collection.scan(scan.key)
        named = parse_name(" ".join(typed.split()), book=scan.book)
        claims = collection.claims(named.id).items()
        others = collection.fragments(
            key for key, rank in claims if rank == Rank.PRESENT and key != scan.fragment_key
        )
        side = named.side or ("" if scan.id_doubt == "side" else scan.side)
        summary = Message("Number {scan} as {number}", {"scan": scan.label, "number": typed.strip()})
        with collection.step(summary, author=author):
            if side != scan.side or scan.id_doubt == "side":
                collection.decide(kinds.SIDE, scan.key, side)
            if not others:
                edits.rename(collection, scan.key, named.id)
                return
            own = {one.side or "obverse" for one in collection.scans_held_by([scan.fragment_key])}
            if own & {one.side or "obverse" for one in others[0].scans}:
                raise EstampageError(
                    tr(
                        "{id} is here already, with this side. If both are one piece, merge them.",
                        id=others[0].id,
                    )
                )
            collection.decide(kinds.MERGED, scan.fragment_key, others[0].key)
            # A misread number is no name for this piece, and may be another's.
            merged = collection.fragment(scan.key)
            edits.set_aliases(collection, scan.key, [one for one in merged.aliases if one != scan.fragment])


def surroundings(collection: Collection, scan: Scan) -> Image.Image:
    """The scan in a frame, with as much of its page as shows its printed number."""
    page = Image.fromarray(scan_picture(collection, scan).grey)
    region = np.array(scan.region_px or (0, 0, *page.size))
    reach = round(SURROUNDINGS_MM / scan.mm_per_px) * np.array([-1, -1, 1, 1])
    box = np.clip(region + reach, 0, page.size * 2)
    shown = page.crop(tuple(box.tolist()))
    shown.thumbnail((SURROUNDINGS_PX, SURROUNDINGS_PX))
    shown = shown.convert("RGB")
    frame = (region - np.tile(box[:2], 2)) * shown.width / (box[2] - box[0])
    ImageDraw.Draw(shown).rectangle(frame.tolist(), outline="#e8552f", width=max(shown.size) // 250 + 1)
    return shown
