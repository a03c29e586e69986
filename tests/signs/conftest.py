import cv2
import numpy as np
import pytest
from PIL import Image

from estampage.signs.catalogue import Catalogue, Sign

# Strokes on a grid of 0 to 8, after real oracle-bone forms.
STROKES = {
    "田": [[0, 0, 8, 0, 8, 8, 0, 8, 0, 0], [4, 0, 4, 8], [0, 4, 8, 4]],
    "木": [[4, 0, 4, 8], [1, 0, 4, 3, 7, 0], [1, 8, 4, 5, 7, 8]],
    "五": [[1, 0, 7, 0, 1, 8, 7, 8, 1, 0]],
    "貞": [[1, 0, 1, 8], [7, 0, 7, 8], [1, 0, 3, 2, 5, 2, 7, 0], [1, 8, 3, 5, 5, 5, 7, 8]],
    "大": [[4, 0, 4, 5, 1, 8], [4, 5, 7, 8], [1, 4, 4, 2, 7, 4]],
    "人": [[6, 0, 4, 2, 6, 5, 5, 8], [4, 2, 1, 5]],
}


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ESTAMPAGE_CACHE", str(tmp_path / "indexes"))


def drawn(label, seed=None, size=80):
    """Black on white; a seed gives another hand's version."""
    image, rng = np.full((size, size), 255, np.uint8), np.random.default_rng(seed)
    wobble = rng.normal(0, 0 if seed is None else 0.15, (9, 9, 2))
    for stroke in STROKES[label]:
        points = np.reshape(stroke, (-1, 2))
        points = (points + wobble[points[:, 0], points[:, 1]] + 1) * size / 10
        cv2.polylines(image, [points.astype(np.int32)], False, 0, max(2, size // 22), cv2.LINE_AA)
    return image


@pytest.fixture
def draw():
    return drawn


@pytest.fixture
def catalogue():
    return Catalogue(tuple(Sign(drawn(label), label, f"{label}.png") for label in STROKES))


@pytest.fixture
def catalogue_folder(tmp_path):
    for label in STROKES:
        (tmp_path / "catalogue" / label).mkdir(parents=True)
        Image.fromarray(drawn(label)).save(tmp_path / "catalogue" / label / "1.png")
    return tmp_path / "catalogue"


@pytest.fixture
def rubbing():
    """A page with two columns of three signs, and their labels and boxes from the right."""
    rng = np.random.default_rng(0)
    page = np.full((560, 440), 235.0)
    bone = np.array([[50, 60], [380, 40], [400, 300], [370, 510], [60, 500], [35, 250]])
    inked = cv2.fillPoly(np.zeros(page.shape, np.uint8), [bone], 1) > 0
    page[inked] = 35 + cv2.GaussianBlur(rng.normal(0, 25, page.shape), (0, 0), 1.2)[inked]
    boxes = []
    for place, label in enumerate(STROKES):
        x, y = 250 - place // 3 * 130, 100 + place % 3 * 125
        page[y : y + 95, x : x + 70] += 0.7 * (255 - cv2.resize(drawn(label, place, 95), (70, 95)))
        boxes.append([x + 8, y + 6, x + 62, y + 89])
    return page.clip(0, 255).astype(np.uint8), list(STROKES), np.array(boxes)
