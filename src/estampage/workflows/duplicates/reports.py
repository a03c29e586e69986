"""Duplicates as pictures, as a table and as a report."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from estampage.collection import Collection, Scan
from estampage.collection.outlines import scan_picture
from estampage.duplicates.overlay import Overlay, overlay
from estampage.duplicates.tracing import BoneCrop, crop_bone
from estampage.errors import EstampageError
from estampage.exchange.html import data_uri, write_report
from estampage.exchange.table_kinds import DUPLICATE_CANDIDATES
from estampage.imaging.opening import open_picture
from estampage.messages import tr, tr_later
from estampage.parallel import map_blocks
from estampage.progress import Progress, silent
from estampage.workflows.duplicates.candidates import DuplicateCandidate
from estampage.workflows.duplicates.features import scan_crop
from estampage.workflows.duplicates.links import side_by_side

PICTURED_PAIRS = 200
"""Further pairs stand in the report without pictures, so that a browser can still open it."""
_RELATIONS = {
    "same": tr_later("The same bone."),
    "contained": tr_later("{a} is contained in {b}."),
    "contains": tr_later("{b} is contained in {a}."),
    "overlapping": tr_later("The two overlap, and each shows bone that the other lacks."),
    "": tr_later("Not verified: these agree no more than different bones can."),
}


def relation_sentence(candidate: DuplicateCandidate) -> str:
    return tr(_RELATIONS[candidate.relation], a=candidate.a.label, b=candidate.b.label)


def duplicate_overlay(
    collection: Collection, candidate: DuplicateCandidate, *, longest_px: int = 700
) -> Overlay:
    """Both scans in a's orientation, and their lines on top of each other.

    Raises `EstampageError` if the candidate has no match, or a picture cannot be opened.
    """
    (grey_a, a), (grey_b, b) = (_opened(collection, scan) for scan in (candidate.a, candidate.b))
    if not (candidate.match and a and b):
        raise EstampageError(
            tr("{a} and {b} cannot be laid on each other.", a=candidate.a.label, b=candidate.b.label)
        )
    return overlay((grey_a, grey_b), (a, b), candidate.match.b_to_a, longest_px=longest_px)


def write_duplicates_table(path: Path, candidates: Iterable[DuplicateCandidate]) -> None:
    DUPLICATE_CANDIDATES.write(path, map(_row, candidates))


def write_duplicates_report(
    collection: Collection, path: Path, candidates: Sequence[DuplicateCandidate], progress: Progress = silent
) -> None:
    """One card for each examined candidate, in the order given, and the joins that they show."""

    def pictures(candidate: DuplicateCandidate) -> list[str]:
        try:
            laid = duplicate_overlay(collection, candidate, longest_px=560)
        except EstampageError:  # A lost original costs only its own pictures.
            return []
        return [data_uri(picture) for picture in (laid.a, laid.b, laid.both)]

    candidates = [candidate for candidate in candidates if candidate.match]
    cards = [{"pair": one, "sentence": relation_sentence(one), "pictures": []} for one in candidates]
    pictured = candidates[:PICTURED_PAIRS]
    for number, made in enumerate(map_blocks(pictures, pictured)):
        cards[number]["pictures"] = made
        progress(tr("Drawing"), number + 1, len(pictured))
    write_report(path, "duplicates.html", cards=cards, joins=witnessed_joins(collection, candidates))


def witnessed_joins(collection: Collection, candidates: Sequence[DuplicateCandidate]) -> list[str]:
    """In words, the joins that the verified ones among these candidates help to show."""
    shown = {frozenset((one.a.key, one.b.key)) for one in candidates if one.relation}
    labelled = (
        [collection.scan(key).label for key in (found.a, found.b, found.witness)]
        for found in side_by_side(collection)
        if {frozenset((found.witness, found.a)), frozenset((found.witness, found.b))} & shown
    )
    return [
        tr("{a} + {b} lie side by side in {witness}.", a=a, b=b, witness=witness)
        for a, b, witness in labelled
    ]


def _opened(collection: Collection, scan: Scan) -> tuple[np.ndarray, BoneCrop | None]:
    if not scan.original:
        grey = open_picture(Path(scan.file)).grey
        return grey, crop_bone(grey)
    grey = scan_picture(collection, scan).grey
    return grey, scan_crop(collection, scan, grey)


def _row(one: DuplicateCandidate) -> list[object]:
    row = [one.a.fragment, one.b.fragment, round(one.score, 4), one.relation, one.a.file, one.b.file]
    verdict = "accepted" if one.status == "accepted" else ""
    if not (one.match and one.relation):
        return [*row, None, None, None, verdict]
    mirrored = "yes" if one.match.evidence.mirrored else "no"
    return [*row, str(one.b_to_a_px), mirrored, one.size_ratio and round(one.size_ratio, 3), verdict]
