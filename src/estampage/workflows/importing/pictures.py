"""Which scans of the collection are on the picture that someone annotated."""

import io
from functools import cached_property
from pathlib import Path, PurePosixPath, PureWindowsPath

import cv2
import numpy as np
from PIL import Image

from estampage.collection import Collection, Scan
from estampage.collection.outlines import scan_picture
from estampage.errors import EstampageError
from estampage.exchange.annotations import Annotated
from estampage.exchange.file_names import FileNames
from estampage.imaging.opening import open_picture
from estampage.messages import listing, tr
from estampage.names import cites_catalogue
from estampage.workflows.exporting.signs import picture_names

_COMPARED_PX = 48
_LEAST_LIKENESS = 0.6


class AnnotatedScans:
    """Finds scans by a picture's content where the picture is to hand, and otherwise by its path."""

    def __init__(self, collection: Collection) -> None:
        self._collection = collection

    def find(self, annotations: Path, picture: Annotated) -> list[Scan]:
        """The scans of one page. Raises if the collection has no such page, or several that it could be."""
        collection, beside = self._collection, annotations.parent / picture.file.replace("\\", "/")
        namesakes = list({scan.key: scan for scan in self._names.namesakes(picture.file)}.values())
        if _lies_near(beside, annotations):
            same = [
                scan for scan in collection.scans(original=collection.original_name(beside)) if not scan.page
            ]
            scans = same or (self._alike(namesakes, open_picture(beside).grey) if namesakes else [])
        elif (embedded := _decoded(picture.embedded)) is not None:
            scans = self._alike(namesakes, embedded)
        else:
            cited = cites_catalogue(PureWindowsPath(picture.file).stem)  # the same bone in any folder
            scans = self._names.find(picture.file) or (namesakes if cited else [])
        scans = list({scan.key: scan for scan in scans}.values())
        if not scans and namesakes:
            raise EstampageError(
                tr(
                    "{file} is not in the collection, and {other} is not known to be the same picture. "
                    "Add it first, or put the picture where the annotations say it is",
                    file=picture.file,
                    other=namesakes[0].file,
                )
            )
        if not scans:
            raise EstampageError(tr("{file} is not in the collection; add it first", file=picture.file))
        if len({(scan.original, scan.page) for scan in scans}) > 1:
            labels = listing([scan.label for scan in scans], 5)
            raise EstampageError(tr("{name} could be any of {names}", name=picture.file, names=labels))
        return scans

    def _alike(self, scans: list[Scan], grey: np.ndarray) -> list[Scan]:
        """The scans whose page is this picture, though it may have been resized, converted or re-toned."""
        pages, detail = {(scan.original, scan.page): scan for scan in scans}, _detail(grey)
        alike = {
            page
            for page, scan in pages.items()
            if abs(_detail(scan_picture(self._collection, scan).grey) @ detail) >= _LEAST_LIKENESS
        }
        return [scan for scan in scans if (scan.original, scan.page) in alike]

    @cached_property
    def _names(self) -> FileNames[Scan]:
        """Each scan under its own path if it is a first page, and under the name that an export gives it."""
        scans = self._collection.scans()
        exported = picture_names(scans)
        named = [(scan.file, scan) for scan in scans if not scan.page]
        named += [(f"{PurePosixPath(scan.file).parent}/{exported[scan.key]}.png", scan) for scan in scans]
        return FileNames(named)


def _detail(grey: np.ndarray) -> np.ndarray:
    """A unit vector of the fine detail of a thumbnail. Any two rubbings share the coarse: dark on light."""
    small = cv2.resize(grey, (_COMPARED_PX, _COMPARED_PX), interpolation=cv2.INTER_AREA).astype(np.float32)
    detail = (small - cv2.GaussianBlur(small, (0, 0), 1.5)).ravel()
    return detail / max(float(np.linalg.norm(detail)), 1e-6)


def _decoded(data: bytes) -> np.ndarray | None:
    try:
        with Image.open(io.BytesIO(data), formats=("PNG", "JPEG")) as picture:
            return np.array(picture.convert("F"))
    except (OSError, ValueError, Image.DecompressionBombError):
        return None


def _lies_near(picture: Path, annotations: Path) -> bool:
    """A path from someone else's machine, or to a network share, is only a name."""
    try:
        is_relative = picture.is_relative_to(annotations.parent) and picture.anchor == annotations.anchor
        return is_relative and picture.is_file()
    except OSError:
        return False
