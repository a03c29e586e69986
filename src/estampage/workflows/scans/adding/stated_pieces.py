"""The pieces on a page of a catalogue that Estampage printed. The page states them, so nothing is guessed."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from estampage.collection import Collection, Scan
from estampage.collection.outlines import outline_scan
from estampage.imaging.geometry import MM_PER_INCH
from estampage.imaging.opening import Picture
from estampage.imaging.pdf import StatedPiece
from estampage.names import name_in_book
from estampage.workflows.scans.adding.drafts import Draft, Page
from estampage.workflows.scans.adding.entries import token
from estampage.workflows.scans.adding.proofs import proof_pictures
from estampage.workflows.scans.sign_sizes import measure_signs_mm


def stated_draft(piece: StatedPiece, whole: Scan, picture: Picture) -> Draft:
    """Make the scan of a stated piece from that of its `whole` page. The user's own scale still holds."""
    stated = piece.statement
    scan = replace(
        whole,
        fragment=name_in_book(stated.id, whole.book),
        side=stated.side,
        medium=stated.medium,
        region_px=piece.region_px,
        origin=token((whole.original,)),  # A number means one bone throughout the book.
        aliases=stated.aliases,
        metadata=whole.metadata | {"caption": stated.caption},
        id_doubt=stated.id_doubt,
    )
    if whole.dpi_source in ("page", "assumed"):
        dpi = round(piece.longest_px / stated.longest_mm * MM_PER_INCH, 1)
        scan = replace(scan, dpi=dpi, dpi_source="assumed" if stated.scale_is_assumed else "page")
    outlined = outline_scan(scan, picture)
    sign_mm = measure_signs_mm(scan, outlined, lambda: picture)
    proof = proof_pictures(picture.grey, scan)
    return Draft(scan, outlined, proof=proof, sign_mm=sign_mm, printed_from=stated.scan_key)


def without_own_prints(
    collection: Collection, pages: Iterable[tuple[Page, list[Draft]]], known: list[Scan]
) -> Iterator[tuple[Page, list[Draft]]]:
    """Leave out the pieces printed from scans that the collection has, and list those scans in `known`."""
    for page, drafts in pages:
        printed = {draft.printed_from for draft in drafts if draft.printed_from}
        own = collection.scans_by_key(printed) if printed else {}
        known += own.values()
        if (others := [draft for draft in drafts if draft.printed_from not in own]) or not own:
            yield page, others
