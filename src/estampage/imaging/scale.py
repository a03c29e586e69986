"""Which resolution tags to believe, and what signs and strokes say about a scale."""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

ASSUMED_DPI = 300.0
DPI_RANGE = (10.0, 20_000.0)

LONGEST_BONE_MM, LARGEST_SIGN_MM, WIDEST_STROKE_MM, COARSEST_PIXEL_MM = 500.0, 16.0, 1.15, 0.38
"""Limits for one scan. The usual sign is 7 mm high, and the usual stroke 0.27 mm wide."""
LEAST_SHARPNESS = 0.47
FEWEST_TOGETHER, LARGE_SIGN_MM, THIN_STROKE_MM = 5, 12.0, 0.18
"""Limits for a book: for three in ten of its scans, and for its median stroke."""

# Written by screens and cameras whatever the subject's size. 118 and 119 are 300 dpi counted per centimetre.
_HABITUAL_DPI = (72, 96, 118, 119, 180, 192)
_SCANNER_DPI = (150, 4800)


def believable_tag(dpi: float) -> bool:
    """Whether a scanner, rather than a program's habit, is likely to have written this tag."""
    return _SCANNER_DPI[0] <= dpi <= _SCANNER_DPI[1] and round(dpi) not in _HABITUAL_DPI


def believable_page(dpi: float) -> bool:
    """A PDF page has a true size, unless it was made from a picture with a habitual tag."""
    return dpi >= _SCANNER_DPI[0] or round(dpi) not in _HABITUAL_DPI


class Sizes(NamedTuple):
    """What a scan shows at its present scale. None where it could not be measured."""

    length_mm: float
    stroke_mm: float | None
    sign_mm: float | None
    """None also where no sign is large enough to be seen from afar."""
    pixel_mm: float = 0.0
    """Of the picture on a PDF's page."""
    sharpness: float | None = None


def odd_sizes(scans: Sequence[Sizes]) -> list[bool]:
    """Tell which of the scans of one book seem to be at a wrong scale.

    Carvers differ, so one scan must be far off to stand out. Several that are all off need less.
    """
    strokes_mm = [one.stroke_mm for one in scans if one.stroke_mm]
    large = sum((one.sign_mm or 0) > LARGE_SIGN_MM for one in scans)
    all_large = large >= max(FEWEST_TOGETHER, 0.3 * len(scans))
    all_thin = len(strokes_mm) >= FEWEST_TOGETHER and median(strokes_mm) < THIN_STROKE_MM
    return [all_large or all_thin or _is_too_large(one) for one in scans]


def _is_too_large(scan: Sizes) -> bool:
    """Judge one scan by its length and its signs, or by its strokes and grain if it shows no sign."""
    if scan.length_mm > LONGEST_BONE_MM:
        return True
    if scan.sign_mm:
        return scan.sign_mm > LARGEST_SIGN_MM
    is_blurred = (scan.sharpness or 1) < LEAST_SHARPNESS
    return is_blurred or (scan.stroke_mm or 0) > WIDEST_STROKE_MM or scan.pixel_mm > COARSEST_PIXEL_MM
