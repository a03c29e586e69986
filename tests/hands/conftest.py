"""Invented signs, written in hands whose habits are known."""

import cv2
import numpy as np
import pytest

from estampage.hands.samples import Samples


def _draw(sign, rng, *, slant=0.0, width=3, side=64):
    """A stem and three further strokes that depend on `sign`, with an unsteady hand."""
    form = np.random.default_rng(sign)
    stem = form.uniform(0.35, 0.65)
    lines = np.concatenate([[[[stem, 0.15], [stem, 0.85]]], form.uniform(0.2, 0.8, (3, 2, 2))])
    lines = lines + rng.normal(0, 0.012, lines.shape)
    lines[..., 0] += (0.5 - lines[..., 1]) * np.tan(np.radians(slant))
    paper = np.full((256, 256), 255, np.uint8)
    cv2.polylines(paper, list((lines * 256).astype(np.int32)), False, 0, 4 * width, cv2.LINE_AA)
    return cv2.resize(paper, (side, side), interpolation=cv2.INTER_AREA)


def _write(hands, signs=range(8), seed=0):
    """Every sign by every writer. `hands` lists (group, habits) for each writer."""
    rng = np.random.default_rng(seed)
    rows = [
        (_draw(sign, rng, **habits), group, f"w{seed}.{writer}", f"s{sign}")
        for writer, (group, habits) in enumerate(hands)
        for sign in signs
    ]
    pictures, *columns = zip(*rows, strict=True)
    names = tuple(f"{seed}x{at}.png" for at in range(len(rows)))
    return Samples(names, pictures, dict(zip(("hand", "writer", "sign"), columns, strict=True)))


@pytest.fixture(scope="session")
def draw():
    return _draw


@pytest.fixture(scope="session")
def write():
    return _write


@pytest.fixture(scope="session")
def slanted_hands():
    """Five upright writers and five who lean by 8°."""
    return _write([("left", {})] * 5 + [("right", {"slant": 8})] * 5)
