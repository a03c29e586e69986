import numpy as np
import pytest
from PIL import Image, ImageDraw

from estampage.collection import Collection
from estampage.imaging.geometry import Pose
from estampage.workflows.pairs.verdicts import accept_join
from estampage.workflows.scans.add import add


@pytest.fixture
def empty(tmp_path):
    with Collection(tmp_path / "bones", create=True) as collection:
        yield collection


@pytest.fixture(scope="session")
def plain_rubbing():
    """Draws a black piece of 20 + `number` by 30 mm, with white strokes, 5 mm from the paper's edges."""

    def draw(number=0, dpi=300, stroke_mm=0.3):
        def px(*points):
            return [(x * dpi / 25.4, y * dpi / 25.4) for x, y in points]

        right = 25 + number
        image = Image.new("L", np.round(px((right + 5, 40))[0]).astype(int).tolist(), 255)
        pen = ImageDraw.Draw(image)
        pen.polygon(px((5, 8), (14, 5), (right, 9), (right - 2, 30), (12, 35), (7, 24)), fill=20)
        for y in range(12, 28, 3):
            pen.line(px((10, y), (19, y + 1)), fill=255, width=round(stroke_mm * dpi / 25.4))
        return image

    return draw


@pytest.fixture
def save(tmp_path, plain_rubbing):
    def save(name, number=0, *, drawn_dpi=300, **options):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        plain_rubbing(number, drawn_dpi).save(path, **options)
        return path

    return save


@pytest.fixture
def joined(empty, save):
    """合集2235 with both sides, 乙補3283 accepted 22 mm to the right of it, and 007 by itself."""
    paths = [save("scans/合集2235正.png"), save("scans/乙補3283.png", 4), save("scans/007.png", 8)]
    with Image.open(paths[0]) as obverse:
        obverse.transpose(Image.Transpose.FLIP_LEFT_RIGHT).rotate(8, fillcolor=255).save(
            paths[0].with_stem("合集2235反")
        )
    add(empty, paths[0].parent)
    a, b = empty.scans_of("合集2235")[-1], empty.scans_of("乙補3283")[0]
    accept_join(empty, a, b, Pose(0, 22, 0), author="first", note="=seam")
    return empty
