"""The plates of a catalogue: pictures at natural size with their numbers, packed on pages."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
from PIL import Image
from reportlab.lib.units import mm

from estampage.collection import Fragment
from estampage.exchange import documents, packing
from estampage.exchange.documents import Paragraph, PlacedPicture, PlacedText, Sheet, Size, TextRun, plain
from estampage.exchange.lettering import Lettering
from estampage.exchange.packing import PackedPage
from estampage.exchange.pdf_lines import break_lines
from estampage.imaging.pdf_statements import PieceStatement
from estampage.messages import tr
from estampage.names import MEDIUM_NAMES, SIDE_SIGNS
from estampage.workflows.exporting.captions import cited_fragment
from estampage.workflows.exporting.catalogue.pictures import Cutting, Cuttings

UNSCALED_ROOM = Size(88, 110)
"""A photograph without a scale is printed no larger."""
WIDEST_CAPTION_MM, TALLEST_CAPTION_MM = 42.0, 40.0
SCALE_BAR = Size(50, 1.2)


@dataclass(frozen=True, eq=False)
class _Captioned(packing.Cell):
    fragment: Fragment
    cutting: Cutting
    printed: Size
    caption: Paragraph
    statement: PieceStatement | None


class Plates(NamedTuple):
    sheets: list[Sheet]
    numbers: dict[str, list[int]]
    """The plates on which each fragment stands, by its key."""


def lay_out_plates(
    fragments: Sequence[Fragment], cuttings: Cuttings, lettering: Lettering, folder: Path
) -> Plates:
    """Pack the fragments' pictures on numbered plates. The scale bar is saved in `folder`."""
    pictured = [(fragment, own) for fragment in fragments if (own := cuttings.of(fragment))]
    scaled = [one.scan for _, own in pictured for one in own if not one.scan.unscaled]
    all_assumed = bool(scaled) and all(scan.dpi_source == "assumed" for scan in scaled)
    cells = (_cells(fragment, own, lettering, all_assumed) for fragment, own in pictured)
    pages = packing.pack(
        [[list(side) for _, side in groupby(own, lambda one: one.cutting.scan.view[0])] for own in cells]
    )
    bar = np.zeros((24, 1000), np.uint8)
    bar[2:-2, 200:400] = bar[2:-2, 600:800] = 255
    Image.fromarray(bar).save(bar_file := folder / "scale.png")
    plates = Plates([], defaultdict(list))
    for number, page in enumerate(pages, 1):
        plates.sheets.append(_sheet(number, page, bar_file, all_assumed))
        for key in dict.fromkeys(cast(_Captioned, place.cell).fragment.key for place in page.places):
            plates.numbers[key].append(number)
    return plates


def _cells(
    fragment: Fragment, cuttings: Sequence[Cutting], lettering: Lettering, all_assumed: bool
) -> Iterator[_Captioned]:
    """Caption and measure a fragment's pictures. Only the first scan of a view is stated to be the bone."""
    largest, stated = packing.room_on(packing.PAGES[-1]), set()
    for cutting in cuttings:
        scan, size = cutting.scan, cutting.size
        room = (
            UNSCALED_ROOM if scan.unscaled else Size(largest.width_mm, largest.height_mm - TALLEST_CAPTION_MM)
        )
        share = min(
            1, np.floor(100 * min(room.width_mm / size.width_mm, room.height_mm / size.height_mm)) / 100
        )
        printed = Size(share * size.width_mm, share * size.height_mm)
        is_marked = fragment.label(scan.side) != fragment.id
        label = cited_fragment(fragment) + SIDE_SIGNS[scan.view[0]] * is_marked
        is_first = not (cutting.is_tracing or scan.view in stated)
        stated.add(scan.view)
        remarks = "*" * (_is_assumed(cutting) and not all_assumed)
        remarks += "".join(f"\n{one}" for one in _remarks(cutting, share, is_first))
        caption = plain(label + remarks, documents.LABEL)
        set_lines = break_lines(caption, max(printed.width_mm, WIDEST_CAPTION_MM) * mm, lettering)
        width_mm = max(printed.width_mm, *(line.width / mm + 1 for line in set_lines))
        caption_mm = min(sum(line.height for line in set_lines) / mm, TALLEST_CAPTION_MM)
        statement = PieceStatement(
            fragment.id,
            scan.side,
            cast(Any, scan.medium),
            round(max(size), 4),
            scan.dpi_source == "assumed",
            label,
            fragment.aliases,
            scan.id_doubt,
            scan.key,
        )
        whole = Size(min(width_mm, largest.width_mm), printed.height_mm + caption_mm)
        yield _Captioned(
            whole, caption_mm, fragment, cutting, printed, caption, statement if is_first else None
        )


def _is_assumed(cutting: Cutting) -> bool:
    """Tell whether a picture is printed at a natural size that is only assumed."""
    return cutting.scan.dpi_source == "assumed" and not cutting.scan.unscaled


def _remarks(cutting: Cutting, share: float, is_first: bool) -> Iterator[str]:
    """Yield what must be said under a picture's number, if it is not simply a rubbing at natural size."""
    scan = cutting.scan
    if cutting.is_tracing:
        yield tr("machine tracing") if cutting.mark else tr(MEDIUM_NAMES["copy"])
    elif not is_first:
        yield tr("another {medium}", medium=tr(MEDIUM_NAMES[scan.medium]))
    elif scan.medium != "rubbing":
        yield tr(MEDIUM_NAMES[scan.medium])
    if scan.unscaled:
        yield tr("not to scale")
    elif share < 1:
        yield tr("reduced to {share:.0%}", share=share)


def _sheet(number: int, page: PackedPage, bar_file: Path, all_assumed: bool) -> Sheet:
    """Make one plate, with its number and range at the head, and a scale bar at the foot."""
    cells = [cast(_Captioned, place.cell) for place in page.places]
    names = "–".join(dict.fromkeys(cited_fragment(cell.fragment) for cell in (cells[0], cells[-1])))
    title, (width_mm, height_mm) = tr("Plate {number}", number=number), page.size
    head = Paragraph([TextRun(title, bold=True), TextRun(f"　{names}", small=True)], documents.PLATE_NUMBER)
    texts = [
        PlacedText(head, packing.SIDE_MARGIN_MM, documents.HEAD_MM, width_mm - 2 * packing.SIDE_MARGIN_MM)
    ]
    pictures = []
    for cell, (_, left_mm, top_mm) in zip(cells, page.places, strict=True):
        inset_mm = (cell.size.width_mm - cell.printed.width_mm) / 2
        description = " ".join(" ".join(documents.texts_of([cell.caption])).split())
        pictures.append(
            PlacedPicture(
                cell.cutting.file, left_mm + inset_mm, top_mm, cell.printed, description, cell.statement
            )
        )
        texts.append(PlacedText(cell.caption, left_mm, top_mm + cell.printed.height_mm, cell.size.width_mm))
    if any(cell.printed == cell.cutting.size and not cell.cutting.scan.unscaled for cell in cells):
        left_mm, top_mm = (width_mm - SCALE_BAR.width_mm) / 2, height_mm - packing.FOOT_MARGIN_MM + 5
        pictures.append(PlacedPicture(bar_file, left_mm, top_mm, SCALE_BAR, "5 cm"))
        assumed = "　" + "* " * (not all_assumed) + tr("The scale is only assumed.")
        words = "5 cm" + assumed * any(_is_assumed(cell.cutting) for cell in cells)
        texts.append(
            PlacedText(plain(words, documents.LABEL), left_mm - 30, top_mm + 2, SCALE_BAR.width_mm + 60)
        )
    return Sheet(page.size, pictures, texts, f"{title} {names}")
