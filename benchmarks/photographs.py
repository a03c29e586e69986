"""Outlines and rulers of simulated museum photographs, and of the real ones in DATA/photos-bones."""

import argparse
from collections import Counter
from itertools import product
from pathlib import Path
from typing import get_args

import cv2
import numpy as np

from estampage.imaging.masks import polygon_mask
from estampage.imaging.opening import open_picture
from estampage.imaging.outlines import Outlined, find_outlines
from estampage.imaging.rulers import Ruler, find_ruler
from estampage.imaging.simulate.photographs import GROUNDS, RulerStyle, photograph_bone


def look(colour: np.ndarray, in_grey: bool) -> tuple[Outlined, list[np.ndarray], Ruler | None]:
    """Outline a photograph at the assumed scale. Return that, its rings in pixels, and its ruler."""
    grey = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)
    tints = None if in_grey else colour
    found = find_outlines(grey, 300, colour=tints, medium="photograph" if in_grey else "")
    rings_px = [one.points_mm * 300 / 25.4 for one in found.outlines]
    return found, rings_px, find_ruler(grey, tints, rings_px)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--grey", action="store_true", help="drop the colours, and state the medium")
    options = parser.parse_args()
    for path in sorted((options.data / "photos-bones").glob("*.jpg")):
        found, rings_px, ruler = look(np.asarray(open_picture(path).colour), options.grey)
        print(path.name, found.medium, len(rings_px), "outline", ruler and (ruler.printed_length, ruler.dpi))
    counts = Counter[str]()
    cases = product(range(options.rounds), GROUNDS, get_args(RulerStyle))
    for seed, (_, ground, style) in enumerate(cases, options.seed):
        photograph = photograph_bone(seed, ground, style)
        found, rings_px, ruler = look(photograph.colour, options.grey)
        mask = polygon_mask(photograph.bone.shape, *rings_px)
        overlap = np.sum(mask & photograph.bone) / np.sum(mask | photograph.bone)
        outline = (
            "right" if found.medium == "photograph" and len(rings_px) == 1 and overlap > 0.95 else "wrong"
        )
        read = "none" if not ruler else "read" if ruler.unit else "proposed"
        read += "" if not ruler else " rightly" if abs(ruler.dpi / photograph.dpi - 1) < 0.02 else " wrongly"
        counts.update(
            [f"outline {outline}", f"ruler {style if style in ('bare', 'none') else 'marked'}: {read}"]
        )
        if outline == "wrong" or (read != "read rightly" and style not in ("bare", "none")):
            print(seed, ground, style, found.medium, len(rings_px), f"overlap {overlap:.2f}", read)
    print(*(f"{count:4} {name}" for name, count in sorted(counts.items())), sep="\n")


if __name__ == "__main__":
    main()
