"""How a plate or a note names its pieces: as catalogues are cited, and joined only as the record has them."""

from collections.abc import Sequence

from estampage.collection import Collection, Fragment, Scan
from estampage.collection.assemblies import Placement
from estampage.collection.verdicts import JoinRecord, written_groups
from estampage.messages import current_language
from estampage.names import SIDE_SIGNS, cited_name
from estampage.workflows.light_table.seams import measure_seams


def cited(name: str, book: str = "") -> str:
    """`h05626` as 合集5626, in the forms of the present language."""
    return cited_name(name, book, simplified=current_language() == "zh-Hans")


def cited_fragment(fragment: Fragment) -> str:
    return cited(fragment.id, fragment.scans[0].book if fragment.scans else fragment.book)


def cited_label(scan: Scan) -> str:
    return cited(scan.fragment, scan.book) + SIDE_SIGNS[scan.side]


def written_chain(record: JoinRecord, ids: Sequence[str]) -> str:
    """Cite fragments of one bone as `A+B-C`, even if only other pieces link them."""
    return "+".join(record.written(ids, cited))


def record_caption(collection: Collection, pieces: Sequence[Placement]) -> str:
    """`A+B` for an accepted join that lies as accepted, `A-B` for a distant one, and else `A, B`."""
    scans = {piece.scan.fragment: piece.scan for piece in reversed(pieces)}
    signs = {
        seam.verdict.pair: seam.verdict.sign
        for seam in measure_seams(collection, pieces)
        if seam.verdict
        and (seam.status == "accepted" or (seam.status == "moved" and not seam.verdict.touching))
    }
    chains = written_groups(
        [piece.scan.fragment for piece in pieces], signs, lambda id_: cited_label(scans[id_])
    )
    return (", " if current_language() == "en" else "、").join(chains)
