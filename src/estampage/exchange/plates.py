"""A plate for publication: the pieces at natural size, lettered, with a scale bar and a caption."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image
from reportlab.lib.units import mm
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from scipy.spatial import KDTree

from estampage.exchange.atomic import replacing
from estampage.exchange.documents import Size, Style, plain
from estampage.exchange.faces import Face
from estampage.exchange.lettering import Lettering
from estampage.exchange.pdf_documents import new_canvas
from estampage.exchange.pdf_lines import break_lines, draw_line, draw_paragraph
from estampage.imaging import masks
from estampage.imaging.geometry import MM_PER_INCH
from estampage.imaging.pdf import render_page

RASTER_FORMATS = {".png": "PNG", ".tif": "TIFF", ".tiff": "TIFF"}
MARGIN = 14 * mm
NARROWEST = 100 * mm
LETTER_OFF_EDGE_MM = 5.0


@dataclass(frozen=True)
class Plate:
    faces: Sequence[Face]
    caption: str = ""
    key: str = ""
    """Which letter is which scan."""
    notes: Sequence[str] = ()
    credits: Sequence[str] = ()
    scale_bar: bool = True
    lettering: Lettering = field(default_factory=Lettering)


def letter(number: int) -> str:
    """A for 0, Z for 25, then AA."""
    return (letter(number // 26 - 1) if number >= 26 else "") + chr(ord("A") + number % 26)


def write_plate(path: Path, plate: Plate) -> None:
    """Write PDF, or PNG or TIFF with the faces' resolution set, as the name says."""
    with replacing(path) as draft:
        if path.suffix.lower() not in RASTER_FORMATS:
            return _write_pdf(draft, plate)
        dpi = plate.faces[0].dpi
        plate_picture(plate).save(
            draft, RASTER_FORMATS[path.suffix.lower()], dpi=(dpi, dpi), compression="tiff_lzw"
        )


def plate_picture(plate: Plate) -> Image.Image:
    """The page at the faces' resolution."""
    with tempfile.TemporaryDirectory() as folder:
        _write_pdf(Path(folder, "plate.pdf"), plate)
        return render_page(Path(folder, "plate.pdf"), 0, plate.faces[0].dpi)[0]


def plate_width_mm(faces: Sequence[Face]) -> float:
    return float(max(NARROWEST, _faces_width(faces)) / mm)


def _faces_width(faces: Sequence[Face]) -> float:
    return float(sum(face.size_px[0] * 72 / face.dpi + 2 * MARGIN for face in faces))


def _write_pdf(path: Path, plate: Plate) -> None:
    """The page is just large enough, so that a typesetter can place it unscaled."""
    point = 72 / plate.faces[0].dpi
    faces_height = max(face.size_px[1] for face in plate.faces) * point
    width = plate_width_mm(plate.faces) * mm
    texts = [(plate.caption, 11), *((note, 7) for note in (plate.key, *plate.notes, *plate.credits))]
    paragraphs = (plain(text, Style("", size, centred=True)) for text, size in texts if text)
    lines = [line for one in paragraphs for line in break_lines(one, width - MARGIN, plate.lettering)]
    text_top = MARGIN / 2 + sum(line.height for line in lines)
    floor = text_top + 2 * MARGIN + (5 * mm if len(plate.faces) > 1 else 0)

    canvas = new_canvas(path, Size(width / mm, (floor + faces_height + MARGIN) / mm), plate.caption)
    left = (width - _faces_width(plate.faces)) / 2 + MARGIN
    for face in plate.faces:
        _draw_face(canvas, face, left, floor + faces_height)
        if len(plate.faces) > 1:
            draw_centred(canvas, left + face.size_px[0] * point / 2, floor - MARGIN, face.title, 9)
        left += face.size_px[0] * point + 2 * MARGIN
    if plate.scale_bar:
        _draw_scale_bar(canvas, width / 2, text_top + 0.7 * MARGIN)
    for line in lines:
        draw_line(canvas, line, MARGIN / 2, text_top, width - MARGIN)
        text_top -= line.height
    canvas.save()


def draw_centred(canvas: Canvas, x: float, baseline: float, text: str, size: float) -> None:
    """Draw a word or two around `x`."""
    paragraph = plain(text, Style("", size, centred=True))
    draw_paragraph(canvas, paragraph, x - NARROWEST / 2, baseline + 1.085 * size, NARROWEST, Lettering())


def _draw_face(canvas: Canvas, face: Face, left: float, top: float) -> None:
    def on_page(points_px: np.ndarray) -> np.ndarray:
        return points_px * [72 / face.dpi, -72 / face.dpi] + [left, top]

    canvas.setLineWidth(0.3)
    for layer in face.drawn:
        if layer.rgba is None:
            for ring in map(on_page, layer.rings_px):
                canvas.lines(np.hstack([ring, np.roll(ring, 1, axis=0)]).tolist())
        else:
            height, width = np.array(layer.rgba.shape[:2])
            x, y = on_page(np.add(layer.corner_px, [0, height]))
            picture = ImageReader(Image.fromarray(layer.rgba))
            canvas.drawImage(picture, x, y, width * 72 / face.dpi, height * 72 / face.dpi, mask="auto")
    is_lettered = len({layer.name for layer in face.layers}) > 1  # The parts of a single piece share a name.
    for number, (x, y) in enumerate(on_page(_letter_places_px(face)) if is_lettered else []):
        canvas.setFillGray(1)
        canvas.circle(x, y, 2.4 * mm, stroke=0, fill=1)
        canvas.setFillGray(0)
        draw_centred(canvas, x, y - 3.6, letter(number), 10)


def _letter_places_px(face: Face) -> np.ndarray:
    """Beside each piece, as far as may be from the others; on the piece only if it is hemmed in."""
    px_per_mm, pad = face.dpi / MM_PER_INCH, 2 * LETTER_OFF_EDGE_MM
    shape = tuple(round(side / px_per_mm + 2 * pad) for side in face.size_px[::-1])
    rings = [layer.ring_px / px_per_mm + pad for layer in face.layers]
    pieces = [masks.polygon_mask(shape, ring) for ring in rings]
    beside_any = np.abs(masks.depth(1 - np.max(pieces, axis=0)) - LETTER_OFF_EDGE_MM) < 0.7
    spots = np.argwhere(beside_any)[:, ::-1]
    distances = np.array([KDTree(ring).query(spots)[0] for ring in rings])
    places = []
    for number, ring in enumerate(rings):
        lead = np.delete(distances, number, axis=0).min(axis=0) - distances[number]
        if (lead > 2).any():
            merit = np.minimum(lead, 15) - 0.2 * np.hypot(*(spots - ring.mean(axis=0)).T)
            places.append(spots[np.where(lead > 2, merit, -np.inf).argmax()])
        else:
            places.append(np.unravel_index(masks.depth(pieces[number]).argmax(), shape)[::-1])
    return (np.array(places) - pad) * px_per_mm


def _draw_scale_bar(canvas: Canvas, centre: float, y: float) -> None:
    canvas.setLineWidth(0.3)
    left = centre - 25 * mm
    for step in range(5):
        canvas.rect(left + 10 * step * mm, y, 10 * mm, 1.2 * mm, fill=step % 2 == 0)
    draw_centred(canvas, left, y - 3.2 * mm, "0", 7)
    draw_centred(canvas, left + 50 * mm, y - 3.2 * mm, "5 cm", 7)
