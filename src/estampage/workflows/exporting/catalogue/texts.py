"""What a catalogue prints of each side's text: the transcription, or else the machine's draft."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from estampage.collection import Collection, Fragment, Scan
from estampage.collection.scans import view_order
from estampage.errors import EstampageError
from estampage.names import Side
from estampage.progress import Progress
from estampage.texts.transcription import LOST_SIGN
from estampage.workflows.exporting.sign_pictures import SignPictures
from estampage.workflows.exporting.wording import NumberedInscription, closed_up, numbered
from estampage.workflows.signs.reading import Readings
from estampage.workflows.signs.results import Inscription, ScanSign, inscriptions_of


@dataclass(frozen=True)
class SideText:
    side: Side
    inscriptions: Sequence[NumberedInscription]
    editor: str = ""
    """Whose transcription it is, if not the user's own."""
    is_draft: bool = False
    """Whether the machine read any of it."""


def gather_texts(
    collection: Collection,
    fragments: Sequence[Fragment],
    pictures: SignPictures,
    progress: Progress,
    *,
    drafts: bool,
) -> dict[str, list[SideText]]:
    """Give the text of each side that has one, by fragment key, and show `pictures` every sign that is read.

    Without `drafts`, an untranscribed side has only the signs that people labelled.
    """
    typed = {(one.key, side.side) for one in fragments for side in one.sides if side.transcription}
    scans = [scan for one in fragments for scan in sorted(one.scans, key=view_order)]
    wanted = {
        scan.key
        for scan in scans
        if scan.medium != "photograph" and (drafts or (scan.fragment_key, scan.view[0]) in typed)
    }
    read: dict[tuple[str, Side], tuple[int, SideText]] = {}
    for scan, signs in _read(collection, scans, wanted, progress):
        pictures.add(scan, signs if drafts else [sign for sign in signs if sign.confirmed or sign.typed])
        # Of two scans of a side, the one on which people labelled more speaks for it.
        key, labelled = (scan.fragment_key, scan.view[0]), sum(bool(sign.confirmed) for sign in signs)
        if key not in typed and (text := _draft(scan, signs, drafts)) and labelled > read.get(key, (-1,))[0]:
            read[key] = labelled, text
    return {
        fragment.key: [
            SideText(one.side, numbered(one.transcription), next(iter(one.transcriptions)))
            if one.transcription
            else read[fragment.key, one.side][1]
            for one in fragment.sides
            if one.transcription or (fragment.key, one.side) in read
        ]
        for fragment in fragments
    }


def _read(
    collection: Collection, scans: Sequence[Scan], wanted: set[str], progress: Progress
) -> Iterator[tuple[Scan, list[ScanSign]]]:
    """Yield the signs of the scans with the `wanted` keys, and of any other that was read before."""
    for detect in (True, False):
        readings = Readings(
            collection, [scan for scan in scans if (scan.key in wanted) == detect], detect=detect
        )
        readings.compute(progress, remember=False)
        # A picture that cannot be opened has been reported already.
        yield from (
            (scan, signs) for scan, signs in readings.signs() if not isinstance(signs, EstampageError)
        )


def _draft(scan: Scan, signs: Sequence[ScanSign], with_machine: bool) -> SideText | None:
    """Write the inscriptions of a scan in which anything was read, numbered as in the page."""

    def is_read(sign: ScanSign) -> bool:
        return bool(sign.label if with_machine else sign.confirmed)

    def written(inscription: Inscription) -> str:
        words = (LOST_SIGN if sign and not is_read(sign) else word for word, sign in inscription.words)
        return closed_up(" ".join(words))

    kept = [one for one in inscriptions_of(signs) if any(map(is_read, one.signs))]
    inscriptions = [NumberedInscription(one.number, written(one)) for one in kept]
    is_draft = any(is_read(sign) and not sign.confirmed for one in kept for sign in one.signs)
    return SideText(scan.view[0], inscriptions, is_draft=is_draft) if kept else None
