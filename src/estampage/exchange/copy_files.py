"""Hand copies as SVG at natural size, in layers for Inkscape and Illustrator, and as pictures."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np
from PIL import Image, PngImagePlugin
from rich.cells import cell_len

from estampage.copies.drawing import LAYER_NAMES, PEN_MM, HandCopy, Layer, path_data
from estampage.exchange.atomic import replacing
from estampage.imaging.geometry import MM_PER_INCH
from estampage.messages import tr
from estampage.names import legible

Box = tuple[float, float, float, float]

MARGIN_MM = 3.0
TEXT_MM, LINE_SPACING = 2.2, 1.4
THINNEST_PX = 1.3
"""A thinner line would fade to grey."""


def write_copy_svg(
    path: Path,
    pieces: Sequence[tuple[str, HandCopy]],
    title: str,
    notes: Sequence[str] = (),
    *,
    frame_mm: Box | None = None,
) -> None:
    """Write named pieces that share a frame. In each layer, each piece is a group of its own.

    The page is `frame_mm`, or else fits the drawing with the title below it. The notes, and the machine's
    mark unless every piece is confirmed, stand at its foot in a layer that can be hidden.
    """
    whole = HandCopy.together([copy for _, copy in pieces])
    words = [legible(line) for line in ("" if frame_mm else title, *notes, whole.mark) if line]
    widest = max(map(cell_len, words), default=1) * 0.56  # In ems. A Chinese character counts as two letters.
    if frame_mm is None:
        x1, y1, x2, y2 = np.add(whole.box_mm, np.array([-1, -1, 1, 1]) * MARGIN_MM)
        frame_mm = x1, y1, max(x2, x1 + 40), y2 + (len(words) + 0.5) * TEXT_MM * LINE_SPACING
    x1, _, x2, y2 = frame_mm
    root = _drawing(pieces, frame_mm, PEN_MM)
    root.insert(0, Element("title"))
    root[0].text = legible(title)

    size_mm = min(TEXT_MM, 0.94 * (x2 - x1) / widest)
    style = {
        "font-family": "sans-serif",
        "font-size": f"{size_mm:.2f}",
        "text-anchor": "middle",
        "fill": "#555",
    }
    caption = _layer(root, "caption", tr("Caption"), style)
    for rows_below, line in enumerate(reversed(words)):
        y = y2 - (rows_below + 0.6) * size_mm * LINE_SPACING
        caption.insert(0, Element("text", x=f"{(x1 + x2) / 2:.2f}", y=f"{y:.2f}"))
        caption[0].text = line
    indent(root)
    with replacing(path) as draft:
        draft.write_bytes(tostring(root, "utf-8", xml_declaration=True))


def pixel_frame_mm(size_px: tuple[int, int], dpi: float) -> Box:
    """Give the box of a picture of this width and height. Millimetres count from its first pixel's centre."""
    mm_per_px = MM_PER_INCH / dpi
    return -mm_per_px / 2, -mm_per_px / 2, (size_px[0] - 0.5) * mm_per_px, (size_px[1] - 0.5) * mm_per_px


def copy_picture(copy: HandCopy, size_px: tuple[int, int], dpi: float) -> np.ndarray:
    """Draw a copy in black on a white uint8 picture of this width and height, in the `pixel_frame_mm`."""
    import resvg_py

    pens_mm = {layer: max(mm, THINNEST_PX * MM_PER_INCH / dpi) for layer, mm in PEN_MM.items()}
    root = _drawing([("", copy)], pixel_frame_mm(size_px, dpi), pens_mm)
    root.attrib |= {"width": str(size_px[0]), "height": str(size_px[1])}
    png = resvg_py.svg_to_bytes(svg_string=tostring(root, "unicode"), skip_system_fonts=True)
    return 255 - np.asarray(Image.open(io.BytesIO(bytes(png))).getchannel("A"))


def write_copy_png(path: Path, copy: HandCopy, size_px: tuple[int, int], dpi: float) -> None:
    """Write a `copy_picture`, with its resolution, and the machine's mark as its description."""
    tags = PngImagePlugin.PngInfo()
    tags.add_itxt("Description", copy.mark)
    with replacing(path) as draft:
        Image.fromarray(copy_picture(copy, size_px, dpi)).save(draft, "PNG", dpi=(dpi, dpi), pnginfo=tags)


def _drawing(
    pieces: Sequence[tuple[str, HandCopy]], frame_mm: Box, pens_mm: Mapping[Layer, float]
) -> Element:
    """Build an SVG of the pieces' lines, whose unit is the millimetre."""
    x1, y1, x2, y2 = frame_mm
    root = Element(
        "svg",
        {
            "xmlns": "http://www.w3.org/2000/svg",
            "xmlns:inkscape": "http://www.inkscape.org/namespaces/inkscape",
        },
        width=f"{x2 - x1:.3f}mm",
        height=f"{y2 - y1:.3f}mm",
        viewBox=f"{x1:.3f} {y1:.3f} {x2 - x1:.3f} {y2 - y1:.3f}",
    )
    pen = {"fill": "none", "stroke": "#000", "stroke-linecap": "round", "stroke-linejoin": "round"}
    for layer, name in LAYER_NAMES.items():
        drawn = _layer(root, layer, tr(name), pen | {"stroke-width": f"{pens_mm[layer]:g}"})
        for label, copy in pieces:
            group = SubElement(drawn, "g", _named(legible(label))) if len(pieces) > 1 else drawn
            group.extend([Element("path", d=path_data(line)) for line in copy.lines_mm[layer]])
    return root


def _layer(root: Element, id_: str, name: str, style: dict[str, str]) -> Element:
    return SubElement(root, "g", {"id": id_, "inkscape:groupmode": "layer", **_named(name), **style})


def _named(name: str) -> dict[str, str]:
    """Give the attributes from which Inkscape and Illustrator take a group's name."""
    return {"inkscape:label": name, "data-name": name}
