from functools import cache
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from estampage.collection import Collection, Scan, scan_key
from estampage.imaging import masks
from estampage.imaging.simulate import simulate_bone

DPI = 254


@cache
def _slab(seed):
    """An invented bone, cut to a ragged outline of its own."""
    rng = np.random.default_rng(seed)
    slab = simulate_bone(rng, size_mm=(60, 70), px_per_mm=DPI / 25.4)
    angles = np.linspace(0, 2 * np.pi, 11, endpoint=False)
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(170, 260, (11, 1)) + [380, 430]
    bone = masks.polygon_mask(slab.ink.shape, ring) & (slab.labels > 0)
    return slab.ink[130:730, 80:680], bone[130:730, 80:680]


def _rubbing(seed, columns=np.s_[:]):
    ink, bone = _slab(seed)
    kept = np.zeros_like(bone)
    kept[:, columns] = bone[:, columns]
    return (240 - 0.85 * ink * kept).astype(np.uint8)


def _hand_copy(seed):
    ink, bone = _slab(seed)
    _, parts, stats, _ = cv2.connectedComponentsWithStats((ink < 110) & masks.shrink(bone, 3))
    page = np.where((stats[:, 2:4].max(axis=1) > 20)[parts] & (parts > 0), np.uint8(0), np.uint8(255))
    return cv2.drawContours(page, masks.outer_contours(bone), -1, 0, 3)


def _moved(grey, *, degrees=0, zoom=1.0, mirrored=False):
    """The picture turned and rescaled, and the 3 x 3 matrix that took its pixels there."""
    side = round(len(grey) * zoom * 1.1)
    linear = cv2.getRotationMatrix2D((0, 0), -degrees, zoom)[:, :2] * [-1 if mirrored else 1, 1]
    matrix = np.column_stack([linear, side / 2 - linear @ np.divide(grey.shape[::-1], 2)])
    return cv2.warpAffine(grey, matrix, (side, side), borderValue=int(grey[0, 0])), np.vstack(
        [matrix, [0, 0, 1]]
    )


def _put(collection, name, grey, **fields):
    path = collection.folder.parent / f"{len(collection.scans(removed=True))}.png"
    cv2.imwrite(path, grey)
    original = collection.store_original(path)
    scan = Scan(scan_key(original), name, original, path.name, **{"dpi": DPI} | fields)
    collection.put_scans([scan])
    return scan


@pytest.fixture(scope="session")
def prints():
    return SimpleNamespace(rubbing=_rubbing, hand_copy=_hand_copy, moved=_moved, put=_put, dpi=DPI)


@pytest.fixture
def library(tmp_path):
    """An old book of four bones, and a new one with bone 1 enlarged and bone 2 broken in two."""
    with Collection(tmp_path / "library", create=True) as collection:
        for seed in range(1, 5):
            _put(collection, f"old{seed}", _rubbing(seed), book="old")
        _put(collection, "enlarged", _moved(_rubbing(1), degrees=8, zoom=1.25)[0], book="new")
        _put(collection, "left", _moved(_rubbing(2, np.s_[:297]), degrees=-10)[0], book="new")
        _put(collection, "right", _moved(_rubbing(2, np.s_[303:]), degrees=15)[0], book="new")
        yield collection
