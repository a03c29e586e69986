"""Which resolution tags to believe, and what carved strokes say about a scale."""

from collections.abc import Sequence
from statistics import median

ASSUMED_DPI = 300.0
USUAL_STROKE_MM = 0.27
DPI_RANGE = (10.0, 20_000.0)

# Written by screens and cameras whatever the subject's size. 118 and 119 are 300 dpi counted per centimetre.
_HABITUAL_DPI = (72, 96, 118, 119, 180, 192)
_SCANNER_DPI = (150, 4800)


def believable_tag(dpi: float) -> bool:
    """Whether a scanner, rather than a program's habit, is likely to have written this tag."""
    return _SCANNER_DPI[0] <= dpi <= _SCANNER_DPI[1] and round(dpi) not in _HABITUAL_DPI


def believable_page(dpi: float) -> bool:
    """A PDF page has a true size, unless it was made from a picture with a habitual tag."""
    return dpi >= _SCANNER_DPI[0] or round(dpi) not in _HABITUAL_DPI


def odd_strokes(widths_mm: Sequence[float]) -> list[bool]:
    """Which of the scans of one book, by the width of their strokes, seem to be at a wrong scale.

    Carvers differ, so one scan must be far off to stand out. Several that are all off need less.
    """
    ratios = [width / USUAL_STROKE_MM for width in widths_mm]
    all_off = len(ratios) >= 5 and not 0.7 < median(ratios) < 1.5
    return [all_off or not 0.5 < ratio < 2.3 for ratio in ratios]
