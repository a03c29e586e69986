"""The pictures of a catalogue: each scan cut out along its outline, and its hand copy. They wait on disk."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from estampage.collection import Collection, Fragment, Scan
from estampage.collection.outlines import OUTLINES, scan_picture
from estampage.collection.scans import view_order
from estampage.copies.drawing import HandCopy
from estampage.errors import EstampageError
from estampage.exchange.documents import Size
from estampage.exchange.printed_copies import PAD_MM, copy_commands, fine_picture
from estampage.imaging.outlines import Outlined
from estampage.messages import tr
from estampage.parallel import map_blocks
from estampage.progress import Progress
from estampage.workflows.copies.drawings import copies_to_print, scan_copies

MARGIN_MM = 2.0
FRINGE_MM, FAINT_FRINGE_MM = 0.3, 1.0
"""Kept outside the outline, so that the cut takes no ink. More where the outline is in doubt."""
MOST_DPI, JPEG_QUALITY = 600, 90


@dataclass(frozen=True)
class Cutting:
    """One picture, ready to be placed."""

    scan: Scan
    file: Path
    corner_mm: tuple[float, float]
    """Where it starts in its scan."""
    size: Size
    """At the scan's scale."""
    is_tracing: bool = False
    mark: str = ""
    """What must be said of a tracing."""


@dataclass
class Cuttings:
    by_scan: dict[str, list[Cutting]] = field(default_factory=dict)
    """Under each scan's key: the scan itself, and then perhaps its tracing."""
    failures: list[str] = field(default_factory=list)

    def add(self, outcome: Cutting | EstampageError) -> None:
        if isinstance(outcome, EstampageError):
            self.failures.append(str(outcome))
        else:
            self.by_scan.setdefault(outcome.scan.key, []).append(outcome)

    def of(self, fragment: Fragment) -> list[Cutting]:
        """List a fragment's pictures in the order in which they are printed."""
        return [
            one for scan in sorted(fragment.scans, key=view_order) for one in self.by_scan.get(scan.key, ())
        ]


def cut_scans(
    collection: Collection, fragments: Sequence[Fragment], folder: Path, progress: Progress
) -> Cuttings:
    """Cut out every scan into a file in `folder`. One that cannot be opened is noted, and stops no other."""
    # The pieces of a split page come together, so that it is decoded once.
    scans = sorted(
        (scan for one in fragments for scan in one.scans), key=lambda one: (one.original, one.page)
    )

    def cut(job: tuple[Scan, Outlined | EstampageError]) -> Cutting | EstampageError:
        scan, outlined = job
        try:
            return (
                outlined if isinstance(outlined, EstampageError) else _cut(collection, scan, outlined, folder)
            )
        except EstampageError as error:
            return error

    cuttings = Cuttings()
    for done, one in enumerate(map_blocks(cut, OUTLINES.values(collection, scans, progress)), 1):
        progress(tr("Cutting out the pieces"), done, len(scans))
        cuttings.add(one)
    return cuttings


def add_tracings(
    collection: Collection,
    fragments: Sequence[Fragment],
    cuttings: Cuttings,
    progress: Progress,
    *,
    as_paths: bool,
) -> None:
    """Draw the hand copy of each side that has one worth printing, in the frame of its scan's picture."""
    scans = [scan for one in fragments for scan in one.scans if scan.key in cuttings.by_scan]
    wanted = copies_to_print(collection, scans)

    def draw(job: tuple[Scan, HandCopy | EstampageError]) -> Cutting | EstampageError:
        scan, copy = job
        return (
            copy if isinstance(copy, EstampageError) else _draw(copy, cuttings.by_scan[scan.key][0], as_paths)
        )

    for done, one in enumerate(map_blocks(draw, scan_copies(collection, wanted, progress)), 1):
        progress(tr("Drawing the hand copies"), done, len(wanted))
        cuttings.add(one)


def _draw(copy: HandCopy, rubbing: Cutting, as_paths: bool) -> Cutting:
    """Save a hand copy beside its rubbing's file: as a PDF's drawing commands, or as a picture.

    The rubbing's frame grows where a person has drawn beyond it.
    """
    frame_mm = np.array([rubbing.corner_mm, np.add(rubbing.corner_mm, rubbing.size)])
    points_mm = np.vstack([frame_mm, *(line + pad for _, line in copy.lines() for pad in (-PAD_MM, PAD_MM))])
    left_mm, top_mm = corner_mm = points_mm.min(axis=0)
    copy, size = copy.mapped(lambda line: line - corner_mm), Size(*np.ptp(points_mm, axis=0).tolist())
    file = rubbing.file.with_suffix(".paths" if as_paths else ".png")
    if as_paths:
        file.write_text(copy_commands(copy, size), "ascii")
    else:
        Image.fromarray(fine_picture(copy, size)).save(file, compress_level=3)
    return Cutting(rubbing.scan, file, (left_mm, top_mm), size, is_tracing=True, mark=copy.mark)


def _cut(collection: Collection, scan: Scan, outlined: Outlined, folder: Path) -> Cutting:
    """Save a scan's pieces on white, without the numbers and notes around them. Their tones stay.

    A photograph keeps its ground, and so does any picture on a dark one. A photograph without a scale stays
    whole, since it may show a ruler.
    """
    picture, px_per_mm = scan_picture(collection, scan), 1 / scan.mm_per_px
    pixels = picture.colour if scan.medium == "photograph" and picture.colour is not None else picture.grey
    whole = scan.region_px or (0, 0, *picture.grey.shape[::-1])
    rings = [outline.points_mm * px_per_mm for outline in outlined.outlines]
    if rings and not scan.unscaled:
        points, margin = np.vstack(rings), MARGIN_MM * px_per_mm
        x1, y1, x2, y2 = (
            np.rint([*points.min(axis=0) - margin, *points.max(axis=0) + margin]).astype(int).tolist()
        )
    else:
        (x1, y1, x2, y2), rings = whole, []
    cut = Image.new("L" if pixels.ndim == 2 else "RGB", (x2 - x1, y2 - y1), "white")
    part = Image.fromarray(pixels[max(y1, 0) : y2, max(x1, 0) : x2])
    cut.paste(part, (max(-x1, 0), max(-y1, 0)))
    if rings and not (outlined.dark_ground or scan.medium == "photograph"):
        polygons = [np.rint(ring - (x1, y1)).astype(np.int32) for ring in rings]
        polygons = [cv2.convexHull(ring) for ring in polygons] if outlined.doubt else polygons
        fringe_px = (FAINT_FRINGE_MM if outlined.doubt else FRINGE_MM) * px_per_mm
        around = np.full((y2 - y1, x2 - x1), 255, np.uint8)
        for ring in polygons:
            cv2.fillPoly(around, [ring], 0)
        cv2.polylines(around, polygons, True, 0, max(1, round(2 * fringe_px)))
        cut.paste("white", mask=Image.fromarray(around))
    size = Size(cut.width * scan.mm_per_px, cut.height * scan.mm_per_px)
    cut.thumbnail(tuple(round(side * MOST_DPI / scan.dpi) + 1 for side in cut.size))  # type: ignore[arg-type]
    cut.save(file := folder / f"{scan.key}.jpg", quality=JPEG_QUALITY)
    return Cutting(scan, file, (x1 * scan.mm_per_px, y1 * scan.mm_per_px), size)
