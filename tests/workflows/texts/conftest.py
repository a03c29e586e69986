import cv2
import numpy as np
import pytest
from PIL import Image

from estampage.collection import Collection, Scan
from estampage.signs.catalogue import box_polygon
from estampage.workflows.signs.edits import add_sign


@pytest.fixture
def bones(tmp_path):
    """Four blank oblong pieces, A to D, each 40 by 30 mm at 10 pixels to the millimetre."""
    page = cv2.rectangle(np.full((400, 500), 240, np.uint8), (50, 50), (450, 350), 30, cv2.FILLED)
    Image.fromarray(page).save(tmp_path / "piece.png")
    with Collection(tmp_path / "bones", create=True) as collection:
        original = collection.store_original(tmp_path / "piece.png")
        collection.put_scans(Scan(name.lower(), name, original, "piece.png", 254) for name in "ABCD")
        yield collection


@pytest.fixture
def carve(bones):
    """Draws labelled signs on a piece, in columns from the right that start at `top`."""

    def carve(key, columns, top):
        for column, signs in enumerate(columns):
            for row, label in enumerate(signs):
                x, y = 330 - 70 * column, top + 90 * row
                add_sign(bones, bones.scan(key), box_polygon(x, y, x + 55, y + 78), label=label)

    return carve
