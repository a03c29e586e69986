"""The pictures, which of them truly show one bone, and three collections that have added them."""

from pathlib import Path

from PIL import Image, ImageDraw

import estampage
from estampage import Collection

PEOPLE = ("An", "Bo", "Chen")
TRUE_BONE = {
    "合集1正": 1,
    "合集1反": 1,
    "合集2正": 2,
    "合集3": 3,
    "合集7反": 3,  # Its number was misread.
    "合集4": 4,
    "合集5正": 5,
    "合集5反": 5,
    # These are added later, if at all.
    "h00002F": 2,
    "合集6": 6,
    "h00004": 7,  # Another bone, under a number that is taken.
}
PICTURES, LATE_PICTURES = list(TRUE_BONE)[:8], list(TRUE_BONE)[8:]
NAMES = ["合集1", "合集2", "h00003", "合集7", "X", "Y", "乙9"]


def picture_of(scan):
    return Path(scan.file).stem


def make_collections(folder):
    """Draw the pictures into `scans`, and add them to a collection for each person, not all in one order."""
    (folder / "scans").mkdir()
    for number, name in enumerate(TRUE_BONE):
        image = Image.new("L", (130, 160), 255)
        corners = [(20, 32), (55, 20), (98, 35 + number), (92, 118), (47, 138), (28, 95)]
        ImageDraw.Draw(image).polygon(corners, fill=20)
        image.save(folder / "scans" / f"{name}.png")
    for name, order in zip(PEOPLE, (1, -1, 1), strict=True):
        with Collection(folder / name, create=True) as collection:
            estampage.add(collection, [folder / "scans" / f"{one}.png" for one in PICTURES[::order]], dpi=100)
            for late in LATE_PICTURES:  # So that a copy of the database alone is a whole collection.
                collection.store_original(folder / "scans" / f"{late}.png")
