"""A proof sheet of split pages, and a table in which to correct the ids."""

from collections import defaultdict
from pathlib import Path, PurePosixPath

from estampage.collection import Collection, Scan
from estampage.exchange.html import data_uri, write_report
from estampage.exchange.tables import write_table
from estampage.parallel import map_blocks
from estampage.progress import Progress
from estampage.workflows.scans.adding.entries import token
from estampage.workflows.scans.outlines import scan_picture

SURROUNDINGS_MM = 12.0
"""Enough of the page around a piece to show its printed number."""


def write_proof(collection: Collection, pieces: list[Scan], progress: Progress) -> Path:
    """Write the sheet and its table into the collection's `proofs` folder, and return the sheet."""
    pages = defaultdict(list)
    for piece in pieces:
        pages[piece.original, piece.page].append(piece)

    def pictured(scans: list[Scan]) -> list[tuple[Scan, str]]:
        grey = scan_picture(collection, scans[0]).grey
        return [(scan, data_uri(grey[_surroundings(scan)], longest_px=360)) for scan in scans]

    sheets = []
    for sheet in map_blocks(pictured, pages.values()):
        sheets.append(sheet)
        progress("Drawing the proof sheet", len(sheets), len(pages))
    title = "".join(filter(str.isalnum, PurePosixPath(pieces[0].file).stem))[:40]
    path = collection.folder / "proofs" / f"{title}-{token([piece.key for piece in pieces])[:6]}.html"
    table = path.with_suffix(".xlsx")
    if not table.exists():  # It may hold corrections that have not been applied yet.
        rows = [(scan.fragment, scan.side, scan.file, scan.page + 1, scan.key) for scan in pieces]
        write_table(table, ("id", "side", "file", "page", "scan_key"), rows)
    write_report(path, "proof.html", pages=sheets, table=table.name)
    return path


def _surroundings(scan: Scan) -> tuple[slice, slice]:
    assert scan.region_px
    x1, y1, x2, y2 = scan.region_px
    reach = round(SURROUNDINGS_MM / scan.mm_per_px)
    return slice(max(0, y1 - reach), y2 + reach), slice(max(0, x1 - reach), x2 + reach)
