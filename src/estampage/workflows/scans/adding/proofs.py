"""A proof sheet of split pages, and a table in which to correct the ids."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np

from estampage.collection import Collection, Scan
from estampage.collection.outlines import scan_picture
from estampage.exchange.html import data_uri, write_report
from estampage.exchange.outputs import OutputFolder
from estampage.exchange.table_kinds import PROOFS
from estampage.imaging.pages.captions import Caption
from estampage.messages import tr
from estampage.own_files import writing_own_files
from estampage.parallel import in_blocks, map_blocks
from estampage.progress import Progress
from estampage.workflows.scans.adding.entries import token
from estampage.workflows.scans.adding.numbers import FURTHER_NUMBERS, ID_DOUBTS
from estampage.workflows.scans.cells import RowRecorder

PAGES_PER_SHEET = 50
"""A browser is slow with the pictures of more."""
MOST_LISTED = 300
SURROUNDINGS_MM = np.array([-8, -10, 8, 25])
"""Enough of the page around a piece to show a number that was not found."""


@dataclass(frozen=True)
class Proof:
    scan: Scan
    pictures: Sequence[str]

    @property
    def doubt(self) -> str:
        return tr(ID_DOUBTS[self.scan.id_doubt]) if self.scan.id_doubt else ""

    @property
    def further_numbers(self) -> str:
        return self.scan.metadata.get(FURTHER_NUMBERS, "")


def proof_pictures(grey: np.ndarray, scan: Scan, caption: Caption | None = None) -> tuple[str, ...]:
    """A piece and its caption, large enough to read; or, without one, the piece in its surroundings."""
    assert scan.region_px

    def drawn(box_px: np.ndarray, longest_px: int) -> str:
        x1, y1, x2, y2 = box_px.round().astype(int).clip(0, np.tile(grey.shape[::-1], 2) - [1, 1, 0, 0])
        return data_uri(grey[y1 : max(y2, y1 + 1), x1 : max(x2, x1 + 1)], longest_px=longest_px)

    if caption is None:
        return (drawn(scan.region_px + SURROUNDINGS_MM / scan.mm_per_px, 420),)
    around_caption = (caption.box_mm + np.array([-3, -1.5, 6, 1.5])) / scan.mm_per_px
    return drawn(np.array(scan.region_px), 200), drawn(around_caption, 200)


def write_proof(
    collection: Collection, pieces: list[Scan], pictures: Mapping[str, Sequence[str]], progress: Progress
) -> Path:
    """Write the sheet and its table into the collection's `proofs` folder, and return the sheet.

    `pictures` are those already drawn, by scan key. A long book gets further sheets, linked from the first.
    """
    by_page = defaultdict(list)
    for piece in pieces:
        by_page[piece.original, piece.page].append(piece)

    def pictured(scans: list[Scan]) -> list[Proof]:
        return [
            Proof(scan, pictures.get(scan.key) or proof_pictures(scan_picture(collection, scan).grey, scan))
            for scan in scans
        ]

    pages = []
    for page in map_blocks(pictured, by_page.values()):
        pages.append(page)
        progress(tr("Drawing the proof sheet"), len(pages), len(by_page))
    title = "".join(filter(str.isalnum, PurePosixPath(pieces[0].file).stem))[:40]
    stem, out = (
        f"{title}-{token([piece.key for piece in pieces])[:6]}",
        OutputFolder(collection.folder / "proofs"),
    )
    # A table that was edited may hold corrections that have not been applied yet.
    if out.is_free(table := f"{stem}.xlsx"):
        record = RowRecorder(collection).of_scan
        rows = [
            (one.fragment, one.side, one.id_guess, one.id_doubt, one.file, one.page + 1, one.key, record(one))
            for one in pieces
        ]
        with writing_own_files(), out.writing(table) as path:
            PROOFS.write(path, rows)

    blocks = in_blocks(pages, PAGES_PER_SHEET)
    names = [
        out.free_name(f"{stem}{f'-part{number + 1}' if number else ''}.html") for number in range(len(blocks))
    ]
    doubtful = [proof for page in pages for proof in page if proof.scan.id_doubt]
    for name, block in zip(names, blocks, strict=True):
        with writing_own_files(), out.writing(name) as path:
            shown = doubtful[:MOST_LISTED] if name == names[0] else []
            write_report(
                path,
                "proof.html",
                pages=block,
                doubtful=shown,
                doubts=len(doubtful),
                pieces=len(pieces),
                table=table,
                sheets=names,
                sheet=name,
            )
    return collection.folder / "proofs" / names[0]
