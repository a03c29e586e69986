"""Which resolution tags to believe, and what carved strokes say about a scale."""

ASSUMED_DPI = 300.0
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


def strokes_disagree(stroke_mm: float | None) -> bool:
    """Whether carved strokes of this width mean that the scale is wrong."""
    return stroke_mm is not None and not 0.2 < stroke_mm < 1.0
