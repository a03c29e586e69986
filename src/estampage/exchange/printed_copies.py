"""A hand copy for print: as a picture for Word, or as the drawing commands of a PDF."""

import numpy as np

from estampage.copies.drawing import PEN_MM, HandCopy, curves
from estampage.exchange.copy_files import copy_picture
from estampage.exchange.documents import Size
from estampage.imaging.geometry import MM_PER_INCH

COPY_DPI, MOST_PX = 400, 5000
PAD_MM = 0.5
"""The room that a frame leaves around a line, for the pen's width and the bulge of its curves."""


def fine_picture(copy: HandCopy, size: Size, dpi: float | None = None) -> np.ndarray:
    """Draw the part of a copy from (0, 0) to `size`, black on white: by default finely enough for print."""
    dpi = dpi or min(COPY_DPI, MOST_PX / max(size) * MM_PER_INCH)
    width_px, height_px = (round(side * dpi / MM_PER_INCH) for side in size)
    return copy_picture(copy, (width_px, height_px), dpi)


def copy_commands(copy: HandCopy, size: Size) -> str:
    """Write PDF operators that draw the part of a copy from (0, 0) to `size` in a unit square, y down."""
    commands = [f"{0.01 / size.width_mm:.10f} 0 0 {0.01 / size.height_mm:.10f} 0 0 cm 1 J 1 j"]
    for layer, lines in copy.lines_mm.items():
        commands.append(f"{100 * PEN_MM[layer]:.0f} w")
        for line in lines:
            steps = np.rint(100 * curves(line)[:, 1:]).astype(int).reshape(-1, 6).tolist()
            commands.append(f"{100 * line[0, 0]:.0f} {100 * line[0, 1]:.0f} m")
            commands += ("{} {} {} {} {} {} c".format(*step) for step in steps)
            commands.append("S")
    return "\n".join(commands)
