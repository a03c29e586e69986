"""The running head of a catalogue page: the line of print above its plates."""

import re

import cv2
import numpy as np

from estampage.imaging.geometry import MM_PER_INCH
from estampage.imaging.pages.pairing import SMALLEST_PAGE_MM
from estampage.imaging.pages.recognition import recognise
from estampage.imaging.pdf import Layout

HEAD_SHARE = 0.11
"""Of the page's height, from the top."""
TYPE_HEIGHT_MM = (1.8, 7.0)
RULE_SHARE = 0.5
"""A row that is inked across this much of the page is a rule, or the scanner's border."""
LEAST_SURENESS = 0.6


def running_head(grey: np.ndarray, dpi: float, layout: Layout | None = None) -> str:
    """Read a page's running head, without spaces and without the page's number. Empty if it has none."""
    px_per_mm, top = dpi / MM_PER_INCH, grey[: round(HEAD_SHARE * len(grey))]
    if len(grey) < SMALLEST_PAGE_MM * px_per_mm:
        return ""
    typed = sorted(
        (one.box_px[0], one.text) for one in (layout or Layout()).phrases if one.box_px[3] < len(top)
    )
    text = "".join(text for _, text in typed) or _printed(top, px_per_mm)
    return re.sub(r"^[\W\d]+|\s|(?<=\D)\W*\d{2,}\W*$", "", text)


def _printed(top: np.ndarray, px_per_mm: float) -> str:
    """Read the first band of ink that is as high as type. Wide gaps in it are closed first."""
    ink = cv2.medianBlur(top, 3) < 0.6 * np.median(top)
    ink[ink.mean(axis=1) > RULE_SHARE] = False
    ink[:, ink.mean(axis=0) > RULE_SHARE] = False
    for start, end in np.flatnonzero(np.diff(ink.any(axis=1), prepend=False, append=False)).reshape(-1, 2):
        if TYPE_HEIGHT_MM[0] <= (height := end - start) / px_per_mm <= TYPE_HEIGHT_MM[1]:
            near_ink = np.convolve(ink[start:end].any(axis=0), np.ones(height // 2), "same") > 0
            band = np.pad(top[start:end, near_ink], height // 4, constant_values=int(np.median(top)))
            seen = recognise(band)
            return seen.text if seen.text and seen.sureness.min() > LEAST_SURENESS else ""
    return ""
