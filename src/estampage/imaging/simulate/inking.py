"""Rubbing a bone again. `benchmarks/two_rubbings.py` holds the differences against those of real rubbings."""

from collections.abc import Sequence

import cv2
import numpy as np

from estampage.imaging import masks
from estampage.imaging.simulate.bone import Slab
from estampage.imaging.simulate.lines import Sheet, pixel_places
from estampage.imaging.simulate.noise import noise_field

FULL_SLAB_INK = 225
STRETCH = 0.012
"""The usual share by which a sheet is stretched or sheared as a whole."""
WRINKLES_MM = ((35, 0.22), (7, 0.08), (1.8, 0.05))
"""The sizes of the places that are stretched by themselves, and how far they usually move."""
KEPT_SPECKS = 0.35
"""Small light specks are mostly the paper's. So much of them is the bone's, and shows again."""
MARGIN_STEP_MM = 0.25
MARGIN_DEPTHS_MM = np.arange(-1.5, 3, MARGIN_STEP_MM)
"""The columns of a strip of real margin. Its rows run along the edge, `MARGIN_STEP_MM` apart."""


def rub_again(
    ink: np.ndarray, px_per_mm: float, rng: np.random.Generator, speckles: Sequence[np.ndarray] = ()
) -> Sheet:
    """Make another rubbing of a whole bone, as `ink_again` does, on paper that stretches."""
    stretch = np.eye(2, 3) + np.pad(rng.normal(0, STRETCH, (2, 2)), ((0, 0), (0, 1)))
    stretch[:, 2] = (np.eye(2) - stretch[:, :2]) @ ink.shape[::-1] / 2
    on_bone_px = cv2.transform(pixel_places(ink.shape), stretch)
    for size_mm, shift_mm in WRINKLES_MM:
        shifts = [noise_field(rng, ink.shape, size_mm * px_per_mm) for _ in "xy"]
        on_bone_px += np.float32(shift_mm * px_per_mm) * cv2.merge(shifts)
    moved = cv2.remap(ink, on_bone_px, None, cv2.INTER_CUBIC)
    return Sheet(ink_again(moved, px_per_mm, rng, speckles), on_bone_px)


def ink_again(
    ink: np.ndarray, px_per_mm: float, rng: np.random.Generator, speckles: Sequence[np.ndarray] = ()
) -> np.ndarray:
    """Turn one uint8 picture of a bone's ink into that of another rubbing, which keeps only the bone's marks.

    The old sheet's faint texture goes. The ink spreads here and stops short there, and takes one of the
    `speckles`: real textures at the picture's own scale, as the share of the ink that they take away.
    """

    def noise(size_mm: float) -> np.ndarray:
        return noise_field(rng, ink.shape, size_mm * px_per_mm)

    def blurred(amount: np.ndarray, sigma_mm: float) -> np.ndarray:
        return cv2.GaussianBlur(amount, (0, 0), sigma_mm * px_per_mm)

    brush = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * max(1, int(0.22 * px_per_mm)) + 1,) * 2)
    amount = blurred(ink / np.float32(FULL_SLAB_INK), rng.uniform(0.03, 0.1))
    level = cv2.blur(cv2.dilate(amount, brush, iterations=2), (round(2 * px_per_mm),) * 2).clip(0.75, None)
    faintest, firm = rng.uniform(0, 0.25), rng.uniform(0.7, 0.95)
    amount = ((amount / level - faintest) / (firm - faintest)).clip(0, 1)
    amount += (1 - KEPT_SPECKS) * _specks(amount, rng.uniform(0.5, 2) * px_per_mm**2)

    # Carved strokes are deep and stay clear. The wider cracks and the edge take the ink by chance.
    unwritten = cv2.morphologyEx(amount, cv2.MORPH_CLOSE, brush, iterations=max(1, round(px_per_mm / 4)))
    beside_white = 1 - blurred(unwritten, rng.uniform(0.6, 1.2))
    wetness = rng.normal(0, 0.22) + 0.25 * noise(14) + (0.15 + 1.1 * beside_white) * noise(2.5)
    spread, receded = cv2.dilate(amount, brush) - amount, amount - cv2.erode(amount, brush)
    amount += wetness.clip(0, 1) * spread + wetness.clip(-1, 0) * receded

    # The paper bridges a step or a hollow, and the pad then touches only its high spots.
    dryness = rng.uniform(0.4, 3.1) * beside_white * (noise(rng.uniform(3, 12)) - 0.4).clip(0)
    dryness += 0.1 * rng.random() ** 2 * np.exp(0.6 * noise(rng.uniform(8, 25)))
    dryness += 2 * (noise(rng.uniform(1, 2.5)) - rng.uniform(2.3, 3.4)).clip(0)
    kept = (1 - dryness * (1 + rng.uniform(0.1, 0.7) * noise(rng.uniform(0.3, 0.9)))).clip(0, 1)
    amount *= kept if rng.random() < 0.5 else (2.5 * kept - 0.9).clip(0, 1)
    if speckles:
        amount *= 1 - np.float32(rng.uniform(0.5, 1.5)) * _tiled(speckles, ink.shape, rng)

    # One printer loses the fine detail, and another sharpens it.
    amount += np.float32(rng.uniform(-0.5, 1)) * (amount - blurred(amount, 0.2))
    return cv2.convertScaleAbs(amount.clip(0), alpha=FULL_SLAB_INK)


def _specks(amount: np.ndarray, largest_px: float) -> np.ndarray:
    """Return the ink that a float picture lacks, away from its clear marks of over `largest_px` in area."""
    _, marks, stats, _ = cv2.connectedComponentsWithStats((amount < 0.6).view(np.uint8))
    lasting = stats[:, cv2.CC_STAT_AREA] > largest_px
    lasting[0] = False
    return np.where(masks.grow(lasting[marks].view(np.uint8), 1.5), np.float32(0), 1 - amount)


def _tiled(speckles: Sequence[np.ndarray], shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Cover a picture with one of the textures, each row of tiles shifted so that they make no grain."""
    tile = np.rot90(speckles[int(rng.integers(len(speckles)))], int(rng.integers(4)))
    starts = rng.integers(tile.shape[1], size=shape[0] // len(tile) + 1)
    rows = [tile.take(start + np.arange(shape[1]), axis=1, mode="wrap") for start in starts]
    return np.vstack(rows)[: shape[0]]


def rub_apart(slab: Slab, rng: np.random.Generator, speckles: Sequence[np.ndarray] = ()) -> Slab:
    """Give each piece of a broken bone the ink of a rubbing of its own, as `ink_again` does."""
    ink = np.zeros_like(slab.ink)
    for label in np.unique(slab.labels[::2, ::2])[1:]:
        window = masks.window((slab.labels == label).view(np.uint8), slab.px_per_mm)
        own = slab.labels[window] == label
        ink[window][own] = ink_again(slab.ink[window] * own, slab.px_per_mm, rng, speckles)[own]
    return Slab(ink, slab.labels, slab.px_per_mm)


def wear_apart(slab: Slab, rng: np.random.Generator, margins: np.ndarray) -> Slab:
    """Widen the gaps between the pieces to as much as 3 mm, and end most pieces' ink as a real edge's does.

    `margins` is a long strip of real edges, straightened: the share of the ink that each point keeps.
    """
    ink, scale = slab.ink.copy(), slab.px_per_mm
    widening_mm = 1.2 * rng.random() ** 2
    for label in np.unique(slab.labels[::2, ::2])[1:]:
        window = masks.window((slab.labels == label).view(np.uint8))
        own = slab.labels[window] == label
        depth_mm = masks.depth(own.astype(np.uint8)).clip(0, 1e3) / scale
        depth_mm -= widening_mm * np.exp(0.3 * noise_field(rng, own.shape, 12 * scale))
        borrowed = rng.random() < 0.6
        kept = _margin(depth_mm, rng, scale, margins) if borrowed else (3 * depth_mm + 0.5).clip(0, 1)
        ink[window][own] = (ink[window] * kept)[own]
    return Slab(ink, slab.labels, scale)


def _margin(
    depth_mm: np.ndarray, rng: np.random.Generator, px_per_mm: float, margins: np.ndarray
) -> np.ndarray:
    """A stretch of the real margins, wound once round the piece."""
    height, width = depth_mm.shape
    y, x = np.ogrid[-height / 2 : height / 2, -width / 2 : width / 2]
    rows = int(1.7 * (height + width) / px_per_mm / MARGIN_STEP_MM) + 1
    strip = np.take(margins, rng.integers(len(margins)) + np.arange(rows), axis=0, mode="wrap")
    along = (np.arctan2(y, x) / (2 * np.pi) + 0.5) * (rows - 1)
    across = ((depth_mm - 0.3) / rng.uniform(0.5, 1.1) - MARGIN_DEPTHS_MM[0]) / MARGIN_STEP_MM
    places = (across.clip(0, len(MARGIN_DEPTHS_MM) - 1).astype(np.float32), along.astype(np.float32))
    return cv2.remap(strip, *places, cv2.INTER_LINEAR)
