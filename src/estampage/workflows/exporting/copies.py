"""The hand copy of a piece or of a group, as SVG."""

from collections.abc import Sequence
from pathlib import Path

from estampage.collection import Collection
from estampage.collection.assemblies import Placement
from estampage.copies.drawing import HandCopy
from estampage.errors import EstampageError
from estampage.exchange.copy_files import write_copy_svg
from estampage.messages import Language, current_language, enumeration, speaking, tr
from estampage.names import side_or_obverse
from estampage.workflows.copies.drawings import copied_scan, posed_copies, scan_copy
from estampage.workflows.exporting.captions import cited_label, record_caption
from estampage.workflows.exporting.plates import as_accepted, named_pieces, scale_notes, upright
from estampage.workflows.light_table.other_side import other_side


def export_copy(
    collection: Collection,
    names: str | Sequence[str],
    path: Path | str,
    *,
    alone: bool = False,
    language: Language | None = None,
) -> HandCopy:
    """Write the hand copy of one fragment's whole group, or of the named members, and return it.

    A fragment that no pose holds in a group is drawn by itself, and so is any with `alone`. A name may end in
    a side, as in `合5549反`.
    """
    if Path(path).suffix.lower() != ".svg":
        raise EstampageError(tr("{path}: a hand copy's name ends in .svg", path=path))
    names = named_pieces(collection, names)
    sides = {collection.fragment_and_side(name)[1] for name in names} - {""}
    if len(sides) > 1:
        raise EstampageError(tr("A hand copy shows one side. Name the same side of every piece."))
    pieces = upright(as_accepted(collection, names, alone=alone))
    with speaking(language or current_language()):
        if len(pieces) == 1:
            scan = copied_scan(collection, names[0])
            copy = scan_copy(collection, scan)
            write_copy_svg(Path(path), [(scan.label, copy)], cited_label(scan), scale_notes([scan]))
            return copy
        for side in sides - {side_or_obverse(pieces[0].scan.side)}:
            pieces = _turned_over(collection, pieces, side)
        return export_posed_copy(collection, pieces, path)


def export_posed_copy(
    collection: Collection, pieces: Sequence[Placement], path: Path | str, *, caption: str | None = None
) -> HandCopy:
    """Write the hand copy of any posed pieces, just as they lie, under a caption or what is on record."""
    copies, scans = posed_copies(collection, pieces), [piece.scan for piece in pieces]
    title = record_caption(collection, pieces) if caption is None else caption
    labelled = [(scan.label, copy) for scan, copy in zip(scans, copies, strict=True)]
    write_copy_svg(Path(path), labelled, title, scale_notes(scans))
    return HandCopy.together(copies)


def _turned_over(collection: Collection, pieces: Sequence[Placement], side: str) -> list[Placement]:
    """Lay each piece's scan of another side where the piece lies once the group is turned over."""
    others = [other_side(collection, piece, side) for piece in pieces]
    if lacking := [piece.scan.fragment for piece, other in zip(pieces, others, strict=True) if not other]:
        raise EstampageError(
            tr(
                "There is no scan of that side for {ids}. Name only the pieces that have one.",
                ids=enumeration(lacking),
            )
        )
    return [other.placement for other in others if other]
