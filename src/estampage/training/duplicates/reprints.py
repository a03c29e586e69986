"""Other prints of a real rubbing: inked again, drawn by hand, broken, turned and rescaled."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from skimage.morphology import skeletonize

from estampage.duplicates.tracing import crop_bone, trace
from estampage.imaging import masks
from estampage.imaging.ground import measure_ink
from estampage.imaging.simulate.noise import noise_field

MARGIN_PX = 24


@dataclass(frozen=True, eq=False)
class Original:
    """A rubbing taken apart, as maps of one shape."""

    ink: np.ndarray
    """0 for paper, 1 for full ink."""
    bone: np.ndarray
    lines: np.ndarray
    """1 along the middle of what a copyist would draw."""


@dataclass(frozen=True, eq=False)
class Reprint:
    """A picture, and for each of its pixels the (x, y) that it shows of the original."""

    grey: np.ndarray
    source: np.ndarray

    def in_original(self, points_px: np.ndarray) -> np.ndarray:
        x, y = np.round(points_px).astype(int).T
        return self.source[y.clip(0, len(self.source) - 1), x.clip(0, self.source.shape[1] - 1)]


def take_apart(grey: np.ndarray) -> Original | None:
    """None where the picture shows no rubbing."""
    crop = crop_bone(grey)
    if crop is None or crop.drawn:
        return None
    tracing = trace(crop)
    _, parts, stats, _ = cv2.connectedComponentsWithStats((tracing.strokes > 110).astype(np.uint8))
    lines = skeletonize((stats[:, 2:4].max(axis=1) > 11)[parts] & (parts > 0)).astype(np.float32)
    lines, bone = (
        cv2.warpAffine(layer, tracing.to_original[:2], grey.shape[::-1])
        for layer in (cv2.GaussianBlur(lines, (0, 0), 0.8), tracing.bone.astype(np.float32))
    )
    bone = (bone > 0.5).astype(np.uint8)
    x, y, width, height = cv2.boundingRect(bone)
    ink = measure_ink(grey).amount.clip(0, 1) * masks.grow(bone, 2)
    return Original(
        *(
            np.pad(layer[y : y + height, x : x + width], MARGIN_PX)
            for layer in (ink, bone, skeletonize(lines > 0.25).astype(np.uint8))
        )
    )


def inscribe(original: Original, rng: np.random.Generator, signs: np.ndarray) -> Original:
    """Carve columns of `signs` (light on dark), some of them faint. Most older lines become mere cracks."""
    shape = original.ink.shape
    size = int(np.exp(rng.uniform(np.log(28), np.log(90))))
    carved = np.zeros(shape, np.uint8)
    written = noise_field(rng, shape, 4 * size) > rng.uniform(-1, 0.4)
    for x in range(int(rng.integers(size)), shape[1] - size, int(size * rng.uniform(0.9, 1.4))):
        for y in range(int(rng.integers(size)), shape[0] - size, int(size * rng.uniform(1, 1.3))):
            if written[y, x] and original.bone[y + size // 2, x + size // 2]:
                sign = signs[rng.integers(len(signs))]
                left, top, width, height = cv2.boundingRect(sign // 128)
                across = int(size * np.clip(1.3 * width / max(height, 1), 0.5, 1))
                sign = cv2.resize(sign[top : top + height + 1, left : left + width + 1], (across, size))
                carved[y : y + size, x : x + sign.shape[1]] |= skeletonize(sign > 90)
    carved &= original.bone
    depth = np.clip(rng.uniform(0.4, 1) + 0.25 * noise_field(rng, shape, size / 4), 0, 1)
    ink = original.ink * (1 - depth * _pen(carved, size * rng.uniform(0.04, 0.08)))
    copied = noise_field(rng, shape, 80) > rng.uniform(-0.8, 1)
    return Original(ink.astype(np.float32), original.bone, carved | (original.lines & copied))


def break_off(original: Original, rng: np.random.Generator, share: float) -> Original:
    """The given share of the bone, on one side of a wandering crack."""
    y, x = np.indices(original.bone.shape, np.float32)
    angle = rng.uniform(0, 2 * np.pi)
    across = x * np.cos(angle) + y * np.sin(angle)
    across += 10 * noise_field(rng, x.shape, 70) + 1.5 * noise_field(rng, x.shape, 9)
    kept = across < np.quantile(across[original.bone > 0], share)
    return replace(original, ink=original.ink * kept, bone=original.bone & kept, lines=original.lines & kept)


def ink_again(original: Original, rng: np.random.Generator) -> np.ndarray:
    """Ink, 0 to 1, of another rubbing: its own pressure, pale patches and specks."""
    ink, shape = original.ink, original.ink.shape
    if rng.random() < 0.6:
        # Most specks belong to one sheet of paper, not to the bone.
        near_lines = cv2.dilate(original.lines, np.ones((7, 7), np.uint8)) > 0
        ink = np.where(near_lines, ink, cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((4, 4), np.uint8)))
    ink = cv2.GaussianBlur(ink, (0, 0), rng.uniform(0.4, 1.7))
    reached = ink.clip(0, 0.3) / 0.3
    ink = ink + reached * rng.uniform(0.02, 0.16) * noise_field(rng, shape, rng.uniform(1.5, 4))
    ink -= rng.uniform(0, 0.25) * noise_field(rng, shape, 50).clip(0, 2)
    ink -= 0.7 * (noise_field(rng, shape, rng.uniform(3, 8)) - rng.uniform(1.4, 3)).clip(0, 1)
    middle = rng.uniform(0.4, 0.62) + 0.07 * noise_field(rng, shape, 60)
    return (reached * np.clip(0.5 + (ink - middle) * rng.uniform(1, 2.5), 0, 1)).astype(np.float32)


def draw_by_hand(original: Original, rng: np.random.Generator) -> np.ndarray:
    """Ink, 0 to 1, of a copy: an outline, and most of the lines with one pen."""
    bone = cv2.GaussianBlur(original.bone.astype(np.float32), (0, 0), rng.uniform(1.5, 5)) > 0.42
    lines = original.lines & (noise_field(rng, bone.shape, 30) > rng.uniform(-2.5, -0.7))
    cv2.drawContours(lines, masks.outer_contours(bone.astype(np.uint8)), -1, 1)
    return _pen(lines, rng.uniform(1.6, 5.5))


def print_on_page(ink: np.ndarray, rng: np.random.Generator, *, zoom: float, stray_px: float) -> Reprint:
    """Turn, stretch and scan ink. Lines wander by about `stray_px`, and twice that over the whole bone."""
    x, y, width, height = cv2.boundingRect((ink > 0.2).astype(np.uint8))
    turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(-20, 20), zoom)[:, :2]
    linear = turn @ (np.eye(2) + rng.normal(0, 0.012 * stray_px, (2, 2)))
    columns, rows = (np.abs(linear) @ [width, height] + 2 * MARGIN_PX).astype(int)
    grid = np.dstack(np.meshgrid(np.arange(columns) - columns / 2, np.arange(rows) - rows / 2))
    back = np.column_stack([np.linalg.inv(linear), [x + width / 2, y + height / 2]])
    source = cv2.transform(grid.astype(np.float32), back)
    for reach_px, amount in ((25, 0.6), (160, 2.0)):
        drift = [noise_field(rng, (rows, columns), reach_px * zoom) for _ in "xy"]
        source += np.float32(amount * stray_px) * np.dstack(drift)
    blur_px = 0.4 / zoom + (rng.uniform(1, 3) if rng.random() < 0.12 else 0)
    ink = cv2.remap(cv2.GaussianBlur(ink, (0, 0), blur_px), source, None, cv2.INTER_LINEAR)
    paper = rng.uniform(190, 255)
    grey = paper - ink * (paper - rng.uniform(0, 80))
    grey += rng.standard_normal(ink.shape, np.float32) * min(rng.exponential(5), 25)
    return Reprint(grey.clip(0, 255).astype(np.uint8), source)


def reprint(original: Original, rng: np.random.Generator, *, drawn: bool, part: bool = False) -> Reprint:
    """One more publication of the bone, or of a part of it."""
    if part:
        original = break_off(original, rng, rng.uniform(0.25, 0.7))
    ink = draw_by_hand(original, rng) if drawn else ink_again(original, rng)
    stray_px = rng.uniform(0.5, 2.2) if drawn else rng.uniform(0.1, 0.8)
    return print_on_page(ink, rng, zoom=np.exp(rng.uniform(-0.55, 0.2)), stray_px=stray_px)


def _pen(lines: np.ndarray, width_px: float) -> np.ndarray:
    return np.clip(width_px / 2 + 0.5 - masks.depth(1 - lines), 0, 1).astype(np.float32)
