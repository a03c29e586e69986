"""Box the signs of loose pictures, outside any collection."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from estampage.errors import EstampageError
from estampage.exchange.json_files import write_json
from estampage.exchange.outputs import OutputFolder
from estampage.imaging.geometry import MM_PER_INCH
from estampage.imaging.opening import open_picture
from estampage.imaging.outlines import find_outlines
from estampage.messages import tr
from estampage.parallel import map_blocks
from estampage.progress import Progress, silent
from estampage.signs.finding import BROKEN, FoundSigns, find_signs
from estampage.signs.order import Order, reading_order
from estampage.signs.photographs import find_photographed_signs
from estampage.workflows.scans.loose import loose_pictures, page_stems

USUAL_DPI = 300
LARGEST_BONE = 0.85
"""Of the picture. An outline that holds more is the edge of a page or a wall."""


def detect_files(
    sources: Sequence[Path | str],
    out: Path | str,
    *,
    order: Order = "right-to-left",
    threshold: float | None = None,
    dpi: float | None = None,
    whole_page: bool = False,
    notify: Callable[[str], None] = lambda _: None,
    progress: Progress = silent,
) -> Iterator[int | EstampageError]:
    """Write `STEM.json` for each picture, or `STEM-N.json` for each of its pages if it has several.

    Yields each file's number of whole signs, or why it could not be read or written. A file in `out` that
    Estampage did not write is never replaced. `notify` is told what was passed over in a folder.
    """
    files, folder = loose_pictures(sources, notify), OutputFolder(out)
    find = partial(find_on_page, dpi=dpi, whole_page=whole_page, threshold=threshold)

    def detect(file: Path) -> int | EstampageError:
        try:
            names, count = [f"{stem}.json" for stem in page_stems(file)], 0
            folder.check_free(names)
            for page, name in enumerate(names):
                picture = open_picture(file, page)
                answer = _in_order(find(picture.grey, colour=picture.colour), order)
                with folder.writing(name) as path:
                    write_json(path, answer)
                count += len(answer["boxes"])
            return count
        except EstampageError as error:
            return error

    for done, result in enumerate(map_blocks(detect, files), 1):
        progress(tr("Detecting signs"), done, len(files))
        yield result


def find_on_page(
    grey: np.ndarray,
    *,
    colour: np.ndarray | None = None,
    dpi: float | None = None,
    whole_page: bool = False,
    threshold: float | None = None,
) -> FoundSigns:
    """Find the signs of a picture: those on the bone if it shows one, unless `whole_page` is set."""
    medium, outlines_px = ("", []) if whole_page else _bone_outlines(grey, colour, dpi or USUAL_DPI)
    if outlines_px and medium == "photograph":
        return find_photographed_signs(grey, dpi, outlines_px, threshold)
    return find_signs(grey, dpi=dpi, outlines_px=outlines_px, threshold=threshold)


def _bone_outlines(grey: np.ndarray, colour: np.ndarray | None, dpi: float) -> tuple[str, list[np.ndarray]]:
    """Return the medium, and the outlines of a rubbing or of a plainly edged copy or colour photograph."""
    found, px_per_mm = find_outlines(grey, dpi, colour=colour), dpi / MM_PER_INCH
    is_bone = found.medium == "rubbing" or (
        not found.doubt and (found.medium == "copy" or colour is not None)
    )
    share = sum(outline.area_mm2 for outline in found.outlines) * px_per_mm**2 / grey.size
    outlines = found.outlines if is_bone and share < LARGEST_BONE else ()
    return found.medium, [one.points_mm * px_per_mm for one in outlines]


def _in_order(found: FoundSigns, order: Order) -> dict[str, list]:
    whole = found.broken < BROKEN
    boxes = found.boxes_px.round().astype(int)
    columns = reading_order(found.boxes_px[whole], order)
    ordered = [index for column in columns for index in column]
    return {
        "boxes": boxes[whole][ordered].tolist(),
        "confidences": found.confidences[whole][ordered].astype(float).round(3).tolist(),
        "columns": [number for number, column in enumerate(columns, 1) for _ in column],
        "broken": boxes[~whole].tolist(),
    }
