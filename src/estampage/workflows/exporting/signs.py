"""A collection's signs for other tools."""

import base64
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import Literal

from PIL import Image

from estampage.collection import Collection, Scan
from estampage.collection.outlines import scan_picture
from estampage.exchange.annotations import Annotated, Place, Shape, to_coco, to_labelme, to_web_annotations
from estampage.exchange.atomic import replacing
from estampage.exchange.downloads import is_url
from estampage.exchange.json_files import write_json
from estampage.exchange.outputs import OutputFolder
from estampage.messages import tr
from estampage.progress import Progress, silent
from estampage.workflows.signs.results import ScanSign, inscriptions_of
from estampage.workflows.signs.search import all_signs

SignFormat = Literal["w3c", "coco", "labelme"]
COCO_NAME = "annotations.json"


def export_signs(
    collection: Collection, out: Path | str, form: SignFormat, *, progress: Progress = silent
) -> int:
    """Write Web Annotations to the file `out`, or COCO or LabelMe with their pictures to the folder `out`.

    The pictures are the upright pages that the coordinates refer to. Returns the count of signs.
    Raises before anything is written if the folder has a file of the user's under one of the names.
    """
    names, scans = picture_names(collection.scans()), {}
    shapes: dict[str, list[Shape]] = defaultdict(list)
    for scan, signs in all_signs(collection):
        scans[names[scan.key]] = scan
        on_page = shapes[names[scan.key]]
        on_page += _shapes(signs, on_page[-1].place.inscription if on_page and on_page[-1].place else 0)
    if form == "w3c":
        pictures = [Annotated(scan.label, None, shapes[name], _address(scan)) for name, scan in scans.items()]
        write_json(out, to_web_annotations(pictures))
    else:
        folder, pictures = OutputFolder(out), []
        json_names = [f"{name}.json" for name in scans] if form == "labelme" else [COCO_NAME]
        folder.check_free([*(f"{name}.png" for name in scans), *json_names])
        for name, scan in scans.items():
            with folder.writing(f"{name}.png") as path:
                pictures.append(Annotated(path.name, _write_picture(collection, scan, path), shapes[name]))
            if form == "labelme":
                with folder.writing(f"{name}.json") as path:
                    write_json(path, to_labelme(pictures[-1]))
            progress(tr("Writing pictures"), len(pictures), len(scans))
        if form == "coco":
            with folder.writing(COCO_NAME) as path:
                write_json(path, to_coco(pictures))
    return sum(map(len, shapes.values()))


def _shapes(signs: Sequence[ScanSign], inscriptions_before: int) -> list[Shape]:
    """Describe a scan's signs, and number its inscriptions on from those of its page's other pieces."""
    return [
        Shape(
            sign.polygon_px,
            sign.label,
            confirmed=sign.read_by == "person",
            typed=sign.read_by == "transcription",
            place=Place(number, position, inscription.ordered_by),
        )
        for number, inscription in enumerate(inscriptions_of(signs), inscriptions_before + 1)
        for position, sign in enumerate(inscription.signs, 1)
    ]


def picture_names(scans: Sequence[Scan]) -> dict[str, str]:
    """By scan key, a name for its page that no other page has and that any file system takes."""

    def stem(scan: Scan) -> str:
        name = scan.label if is_url(scan.file) else PurePath(scan.file_name).stem
        return re.sub(r"[^\w -]", "_", name)[:60] + (f"-p{scan.page + 1}" if scan.page else "")

    uses = Counter(name for name, _ in {(stem(scan).casefold(), scan.original) for scan in scans})
    return {
        scan.key: stem(scan) + (f"-{scan.original[:8]}" if uses[stem(scan).casefold()] > 1 else "")
        for scan in scans
    }


def _address(scan: Scan) -> str:
    """Where the picture came from, or else the name that RFC 6920 gives to its content."""
    digest = base64.urlsafe_b64encode(bytes.fromhex(scan.original.partition(".")[0])).decode().rstrip("=")
    address = scan.file if is_url(scan.file) else f"ni:///sha-256;{digest}"
    return f"{address}#page={scan.page + 1}" if scan.page else address


def _write_picture(collection: Collection, scan: Scan, path: Path) -> tuple[int, int]:
    picture = scan_picture(collection, scan)
    image = Image.fromarray(picture.grey if picture.colour is None else picture.colour)
    with replacing(path) as draft:
        image.save(draft, "PNG", dpi=(scan.dpi, scan.dpi))
    return image.size
