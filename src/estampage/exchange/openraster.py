"""OpenRaster, the layered format that GIMP and Krita open."""

import io
import zipfile
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from PIL import Image

from estampage.exchange.atomic import replacing
from estampage.exchange.faces import Face
from estampage.imaging.geometry import MM_PER_INCH
from estampage.imaging.limits import check_pixels
from estampage.names import legible

MARGIN_MM = 15.0
"""Room in which to move the pieces."""


def write_openraster(path: Path, faces: Sequence[Face]) -> None:
    """One layer for each scan, the faces side by side, over a layer of white paper."""
    layers, merged = _layers(faces), merged_picture(faces)
    size, dpi = merged.size, faces[0].dpi
    resolution = str(round(dpi))
    image = Element(
        "image", version="0.0.5", w=str(size[0]), h=str(size[1]), xres=resolution, yres=resolution
    )
    stack = SubElement(image, "stack")
    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr("mimetype", "image/openraster")  # It must come first, and not be compressed.
        for number, (name, picture, (x, y)) in enumerate(layers):
            SubElement(stack, "layer", name=legible(name), src=f"data/{number}.png", x=str(x), y=str(y))
            archive.writestr(f"data/{number}.png", _png(picture))
        archive.writestr("stack.xml", tostring(image, encoding="utf-8", xml_declaration=True))
        archive.writestr("mergedimage.png", _png(merged))
        merged.thumbnail((256, 256))
        archive.writestr("Thumbnails/thumbnail.png", _png(merged))


def merged_picture(faces: Sequence[Face]) -> Image.Image:
    """Draw the layers as a program that opens the file shows them."""
    *pieces, (_, paper, _) = _layers(faces)
    for _, picture, corner in reversed(pieces):
        paper.alpha_composite(picture, corner)
    return paper


def _layers(faces: Sequence[Face]) -> list[tuple[str, Image.Image, tuple[int, int]]]:
    """List each layer's name, picture and corner, from the top one down to the paper."""
    margin = round(MARGIN_MM * faces[0].dpi / MM_PER_INCH)
    layers, left = [], margin
    for face in faces:
        for layer in face.layers:
            if layer.rgba is not None:
                layers.append((layer.name, Image.fromarray(layer.rgba), layer.moved(left, margin).corner_px))
        left += face.size_px[0] + margin
    size = left, max(face.size_px[1] for face in faces) + 2 * margin
    check_pixels(*size)
    layers.append(("paper", Image.new("RGBA", size, "white"), (0, 0)))
    return layers


def _png(picture: Image.Image) -> bytes:
    encoded = io.BytesIO()
    picture.save(encoded, "PNG")
    return encoded.getvalue()
