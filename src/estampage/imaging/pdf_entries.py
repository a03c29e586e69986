"""What PDFium does not tell about a page: its unit of length, and the sizes of its images' masks."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

Size = tuple[int, int]

logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # It remarks on every repair that it makes.


@dataclass(frozen=True)
class PageEntries:
    unit: float = 1.0
    """/UserUnit: how many points one unit of the page is."""
    masks_px: Mapping[Size, Size] = field(default_factory=dict)
    """By an image's size, that of its /Mask or /SMask. A layered scan keeps its detail in the mask."""


def page_entries(path: Path, number: int) -> PageEntries:
    """The entries of a page (from 0). A file is read once for all its pages."""
    status = path.stat()
    pages = _all_entries(path, status.st_mtime_ns, status.st_size)
    return pages[number] if 0 <= number < len(pages) else PageEntries()


@lru_cache(maxsize=8)
def _all_entries(path: Path, modified: int, size: int) -> list[PageEntries]:
    from pypdf import PdfReader

    with path.open("rb") as file:
        try:
            reader, pages, seen = PdfReader(file), [], dict[int, dict[Size, Size]]()
            for page in reader.pages:
                pages.append(PageEntries(max(float(page.user_unit), 0) or 1.0, _masks(page, seen)))
                reader.resolved_objects.clear()  # It would keep every image of the book in memory.
            return pages
        except Exception:  # PDFium repairs more than pypdf does, and names the fault if it cannot.
            return []


def _masks(holder: Any, seen: dict[int, dict[Size, Size]]) -> dict[Size, Size]:
    """The masks among the images of a page or a form. `seen` spares reading shared ones again."""
    found: dict[Size, Size] = {}
    for reference in _external_objects(holder):
        if reference.idnum not in seen:
            own = seen[reference.idnum] = dict[Size, Size]()
            thing = reference.get_object()
            own |= _masks(thing, seen)
            for key in ("/SMask", "/Mask"):
                if key in thing and isinstance(mask := thing[key], dict):  # An array is a range of colours.
                    own[_size(thing)] = _size(mask)
        found |= seen[reference.idnum]
    return found


def _external_objects(holder: Any) -> Iterator[Any]:
    if "/Resources" in holder and "/XObject" in holder["/Resources"]:
        yield from holder["/Resources"]["/XObject"].values()


def _size(image: Any) -> Size:
    return int(image["/Width"]), int(image["/Height"])
