"""Do real rubbings keep their size in other formats, and their ids when a typeset catalogue is split?

python benchmarks/formats.py DATA
"""

import argparse
import json
import random
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from reportlab.lib.pagesizes import A4
from reportlab.lib.units import mm
from reportlab.pdfgen.canvas import Canvas

from estampage.collection import Collection
from estampage.exchange.plates import draw_centred
from estampage.imaging.folders import find_pictures
from estampage.workflows.scans.add import add
from estampage.workflows.scans.listing import list_scans

POINTS_PER_PX = 72 / 300
TOLERANCE_MM = 1.0


def turned_by_exif(image: Image.Image, path: Path) -> None:
    exif = Image.Exif()
    exif[274] = 6
    image.transpose(Image.Transpose.ROTATE_90).save(path, exif=exif, quality=90)


def on_nothing(image: Image.Image, path: Path) -> None:
    Image.merge("LA", [Image.new("L", image.size), ImageOps.invert(image)]).save(path)


FORMS: dict[str, Callable[[Image.Image, Path], None]] = {
    "1-bit.tif": lambda image, path: image.convert("1", dither=Image.Dither.NONE).save(path),
    "16-bit.tif": lambda image, path: Image.fromarray(np.asarray(image, np.uint16) * 257).save(path),
    "negative.tif": lambda image, path: ImageOps.invert(image).save(path),
    "cmyk.tif": lambda image, path: image.convert("CMYK").save(path),
    "600-dpi.tif": lambda image, path: ImageOps.scale(image, 2).save(
        path, resolution_unit=3, resolution=236.22
    ),
    "palette.png": lambda image, path: image.convert("RGB").quantize(16).save(path),
    "transparent.png": on_nothing,
    "turned.jpg": turned_by_exif,
    "lossy.webp": Image.Image.save,
    "plain.jp2": Image.Image.save,
    "scanned.pdf": lambda image, path: image.save(path, resolution=300),
}


def sizes_mm(folder: Path, source: Path | list[Path], *, split: bool = False) -> dict[str, np.ndarray]:
    """Width and height, by file name or by caption."""
    with Collection(tempfile.mkdtemp(dir=folder), create=True) as collection:
        add(collection, source, split=split)
        return {
            row.get("caption", row["id"]) if split else Path(row["file"]).stem: np.array(
                [row["width_mm"], row["height_mm"]]
            )
            for row in list_scans(collection)
            if split or (row["outlines"] == 1 and not row["region_px"])
        }


def agreeing(found: dict[str, np.ndarray], clean: dict[str, np.ndarray]) -> str:
    same = sum(
        name in found and np.abs(found[name] - size).max() <= TOLERANCE_MM for name, size in clean.items()
    )
    return f"{same} of {len(clean)}"


def typeset(path: Path, rubbings: list[Path]) -> None:
    """Rows of rubbings at natural size on A4, each above its name, under a heading and over a page number."""
    canvas, x, top, lowest = Canvas(str(path), pagesize=A4), 12 * mm, 275 * mm, 275 * mm
    for rubbing in rubbings:
        with Image.open(rubbing) as image:
            width, height = np.array(image.size) * POINTS_PER_PX
        if x + width > 198 * mm:
            x, top = 12 * mm, lowest - 14 * mm
        if top - height < 24 * mm:
            draw_centred(canvas, 105 * mm, 285 * mm, "甲骨文合集 第一冊", 9)
            draw_centred(canvas, 105 * mm, 8 * mm, str(canvas.getPageNumber()), 9)
            canvas.showPage()
            x, top, lowest = 12 * mm, 275 * mm, 275 * mm
        canvas.drawImage(str(rubbing), x, top - height, width, height)
        draw_centred(canvas, x + width / 2, top - height - 5 * mm, rubbing.stem, 9)
        x, lowest = x + width + 8 * mm, min(lowest, top - height)
    canvas.save()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--formats", type=int, default=30, help="rubbings to save in each format")
    parser.add_argument("--pieces", type=int, default=150, help="rubbings to typeset")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rubbings = [
        path for path in find_pictures(arguments.data / "rubbings") if max(Image.open(path).size) < 2000
    ]
    random.Random(arguments.seed).shuffle(rubbings)

    figures = {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        clean = sizes_mm(folder, rubbings[: arguments.pieces])
        whole = [path for path in rubbings if path.stem in clean]
        typeset(folder / "catalogue.pdf", whole)
        pieces = sizes_mm(folder, folder / "catalogue.pdf", split=True)
        figures["split"] = agreeing(pieces, clean)
        figures["split, extra pieces"] = str(len(pieces.keys() - clean.keys()))
        for form, save in FORMS.items():
            (folder / form).mkdir()
            for path in whole[: arguments.formats]:
                save(Image.open(path).convert("L"), folder / form / (path.stem + Path(form).suffix))
            wanted = {path.stem: clean[path.stem] for path in whole[: arguments.formats]}
            figures[form] = agreeing(sizes_mm(folder, folder / form), wanted)
    print(json.dumps(figures, indent=1))


if __name__ == "__main__":
    main()
