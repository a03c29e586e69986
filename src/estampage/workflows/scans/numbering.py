"""Correcting a number that was read from a printed page."""

import unicodedata
from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw

from estampage.collection import Collection, Scan, kinds
from estampage.collection.describing import Rank
from estampage.collection.outlines import scan_picture
from estampage.errors import EstampageError
from estampage.imaging.geometry import MM_PER_INCH
from estampage.imaging.pages.pairing import NEAR_MM
from estampage.messages import Message, tr
from estampage.names import in_figures, name_in_book, parse_name
from estampage.workflows.scans.adding.summary import NAME_DOUBTS
from estampage.workflows.scans.identity import (
    are_sides_of_one,
    checked_id,
    claims_in_book,
    disown,
    give_ids,
    rename_fragment,
    rival,
)
from estampage.workflows.scans.sides import set_sides

MARGIN_MM = 12
"""Around a piece and its caption, so that a rival caption shows too."""
SURROUNDINGS_PX = 900


def correct_number(collection: Collection, scan: Scan, typed: str, *, author: str = "") -> None:
    """Give one scan the number that is printed beside it, such as `5590反`, or confirm the one that it has.

    Its fragment's other scans stay, and the misread number is no name of it any more. It becomes a side of
    the fragment that has the number. That is refused where the side is there already, in the same medium,
    since two such pictures may well be two bones.
    """
    with collection.gate():
        scan = collection.scan(scan.key)
        named = parse_name(in_figures(checked_id(unicodedata.normalize("NFKC", typed))), book=scan.book)
        side = named.side or ("" if scan.id_doubt == "side" else scan.side)
        claims = claims_in_book(collection, named.id, scan.book)
        is_own = claims.get(scan.fragment_key) == Rank.PRESENT
        for other in collection.fragments(key for key, rank in claims.items() if rank == Rank.PRESENT):
            if not (is_own or are_sides_of_one([replace(scan, side=side)], other.scans)):
                raise EstampageError(
                    tr(
                        "{id} is here already, with this side. If both are one piece, merge them.",
                        id=other.id,
                    )
                )
        summary = Message("Number {scan} as {number}", {"scan": scan.label, "number": typed.strip()})
        with collection.step(summary, author=author):
            if side != scan.side or scan.id_doubt == "side":
                set_sides(collection, {scan.key: side})
            if not is_own:
                give_ids(collection, {scan.key: named.id})
                if len(set(collection.holders([scan.key, scan.fragment_key]).values())) == 1:
                    disown(collection, scan.fragment_key, [scan.fragment])
            elif len(collection.scans_held_by([scan.fragment_key])) == 1:
                rename_fragment(collection, scan.fragment_key, named.id)
            elif collection.scan(scan.key).id_doubt:  # The doubts about its fragment's other scans stay.
                collection.decide(kinds.MOVED, scan.key, collection.home(scan.key))


def suggested_number(scan: Scan) -> str:
    """Give what to offer for a doubtful number: the guess, or its label if only its name is doubted."""
    return scan.label if scan.id_doubt in NAME_DOUBTS else scan.id_guess


def namesake(collection: Collection, scan: Scan) -> str:
    """Give the id of the other fragment that has the name which a doubtful scan was added under, if any."""
    if not (scan.id_doubt and (added := collection.decision(kinds.SCAN, scan.key))):
        return ""
    return rival(collection, name_in_book(added.value["fragment"], scan.book), scan.fragment_key)


def surroundings(collection: Collection, scan: Scan) -> Image.Image:
    """Picture a scan in a frame, with as much of its page as shows its printed number.

    If no caption was found, it may be anywhere near, or for a piece that is alone on its page, anywhere.
    """
    page = Image.fromarray(scan_picture(collection, scan).grey)
    region = np.array(scan.region_px or (0, 0, *page.size))
    as_added = {one.key: one for one in collection.imported_scans(scan.original, scan.page) if one.region_px}
    # Captions were looked for at the scale that the page had then.
    px_per_mm = as_added.get(scan.key, scan).dpi / MM_PER_INCH
    if scan.caption_px:
        wanted = np.r_[np.minimum(region, scan.caption_px)[:2], np.maximum(region, scan.caption_px)[2:]]
        reach_px = round(MARGIN_MM * px_per_mm)
    else:
        wanted, reach_px = (
            region,
            round((NEAR_MM + MARGIN_MM) * px_per_mm) if len(as_added) > 1 else max(page.size),
        )
    box = np.clip(wanted + reach_px * np.array([-1, -1, 1, 1]), 0, page.size * 2)
    shown = page.crop(tuple(box.tolist()))
    shown.thumbnail((SURROUNDINGS_PX, SURROUNDINGS_PX))
    shown = shown.convert("RGB")
    frame = (region - np.tile(box[:2], 2)) * shown.width / (box[2] - box[0])
    ImageDraw.Draw(shown).rectangle(frame.tolist(), outline="#e8552f", width=max(shown.size) // 250 + 1)
    return shown
