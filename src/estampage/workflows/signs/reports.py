"""Write out a collection's signs, the occurrences of one, and a catalogue's map."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from estampage.collection import Collection, Scan
from estampage.errors import EstampageError
from estampage.exchange.sign_reports import MOST_SHOWN, polygon_text, write_gallery, write_map
from estampage.exchange.tables import write_table
from estampage.progress import Progress, silent
from estampage.signs.catalogue import Catalogue, cut_out
from estampage.signs.encoder import Encoder
from estampage.signs.maps import Layout, map_cells
from estampage.workflows.scans.outlines import scan_picture
from estampage.workflows.signs.identify import prepare_identifier
from estampage.workflows.signs.reading import ScanSign
from estampage.workflows.signs.search import Occurrence, sign_picture

MOST_MAPPED = 2500
_COLUMNS = ("id", "side", "file", "sign", "line", "label", "read_by", "alternatives", "polygon")


def read_by(sign: ScanSign) -> str:
    if sign.confirmed:
        return "person"
    return "machine: unlike the catalogue" if sign.unfamiliar else "machine"


def _row(scan: Scan, sign: ScanSign) -> list[object]:
    alternatives = " | ".join(one.label for one in sign.candidates if one.label != sign.label)
    place = [scan.fragment, scan.side, scan.file, sign.id, sign.line + 1]
    return [*place, sign.label, read_by(sign), alternatives, polygon_text(sign.polygon_px)]


def write_signs_table(path: Path, read: Iterable[tuple[Scan, Sequence[ScanSign]]]) -> None:
    write_table(path, _COLUMNS, (_row(scan, sign) for scan, signs in read for sign in signs))


def write_signs_report(
    path: Path, collection: Collection, read: Iterable[tuple[Scan, Sequence[ScanSign]]]
) -> None:
    """Each line of each scan, sign by sign."""
    groups, shown = [], 0
    summary = "Readings with ? are the machine's, above its next choices. □ is a sign that it cannot place."
    for scan, signs in read:
        if shown >= MOST_SHOWN:
            summary += f" Only the first {shown:,} signs are shown."
            break
        page, shown = scan_picture(collection, scan).grey, shown + len(signs)
        lines = [
            [(cut_out(page, sign.polygon_px), sign.written, _remark(sign)) for sign in line]
            for _, line in groupby(signs, key=lambda sign: sign.line)
        ]
        if lines:
            groups.append((scan.label, lines))
    write_gallery(path, "Draft transcription", summary, groups)


def _remark(sign: ScanSign) -> str:
    return (
        "confirmed"
        if sign.confirmed
        else " ".join([c.label for c in sign.candidates if c.label != sign.label][:4])
    )


def write_occurrences_table(path: Path, found: Sequence[Occurrence]) -> None:
    write_table(
        path, (*_COLUMNS, "score"), ([*_row(one.scan, one.sign), round(one.score, 3)] for one in found)
    )


def write_occurrences_report(
    path: Path, collection: Collection, sought: str, found: Sequence[Occurrence]
) -> None:
    cards = [
        (
            sign_picture(collection, one.scan, one.sign),
            one.sign.written,
            f"{one.scan.label} · {one.score:.2f}",
        )
        for one in found[:MOST_SHOWN]
    ]
    summary = f"{len(cards):,} of {len(found):,} occurrences. Readings that end in ? are the machine's."
    write_gallery(path, f"Occurrences of {sought}", summary, [("Best first", [cards])])


def write_catalogue_map(
    path: Path,
    catalogue: Catalogue,
    name: str,
    *,
    layout: Layout = "tsne",
    encoder: Encoder | None = None,
    progress: Progress = silent,
) -> None:
    """A large catalogue is mapped by the first few signs of each label."""
    if len(catalogue.labels) > MOST_MAPPED:
        raise EstampageError(
            f"A map holds {MOST_MAPPED:,} labels at most, and {name} has {len(catalogue.labels):,}."
        )
    order = np.argsort(catalogue.classes, kind="stable")
    turn = np.arange(len(order)) - np.searchsorted(catalogue.classes[order], catalogue.classes[order])
    chosen = order[np.argsort(turn, kind="stable")[:MOST_MAPPED]]
    vectors = prepare_identifier(catalogue, encoder, context=False, progress=progress).index["vectors"]
    summary = (
        f"{len(chosen):,} of {len(order):,} signs, placed by {'t-SNE' if layout == 'tsne' else 'ISOMAP'}."
    )
    write_map(
        path,
        f"Map of {name}",
        summary,
        [catalogue.signs[i] for i in chosen],
        map_cells(vectors[chosen], layout),
    )
