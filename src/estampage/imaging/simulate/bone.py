"""A whole inscribed bone, as a perfect rubbing would show it."""

from dataclasses import dataclass

import cv2
import numpy as np

from estampage.imaging.masks import polygon_mask
from estampage.imaging.simulate.noise import noise_field, wander


@dataclass(frozen=True, eq=False)
class Slab:
    """A bone with its pieces in place."""

    ink: np.ndarray
    """uint8: 0 where the paper stays clean, 255 for full ink."""
    labels: np.ndarray
    """uint8: the piece that each pixel belongs to, 0 for none."""
    px_per_mm: float


def simulate_bone(
    rng: np.random.Generator, *, size_mm: tuple[float, float] = (70, 95), px_per_mm: float = 6.0
) -> Slab:
    """An unbroken bone, about `size_mm` wide and tall, with grain, pores, grooves and columns of signs."""
    shape = (round((size_mm[1] + 16) * px_per_mm), round((size_mm[0] + 16) * px_per_mm))
    body = polygon_mask(shape, (_rim_mm(rng, size_mm) + np.add(size_mm, 16) / 2) * px_per_mm)

    carved = np.zeros(shape, np.uint8)
    for line_mm, width_mm in [*_grooves_mm(rng, size_mm), *_signs_mm(rng, size_mm)]:
        line = np.round((line_mm + 8) * px_per_mm * 8).astype(np.int32)
        cv2.polylines(carved, [line], False, 255, max(1, round(width_mm * px_per_mm)), cv2.LINE_AA, 3)

    pores = noise_field(rng, shape, 0.35 * px_per_mm, stretch=rng.uniform(1, 4))
    pores += 0.55 * noise_field(rng, shape, 7 * px_per_mm)
    ink = 0.93 + 0.03 * pores - np.clip(pores - rng.uniform(1.4, 2.6), 0, 0.9)
    ink *= body * (1 - carved / np.float32(270))
    return Slab((ink.clip(0, 1) * 255).astype(np.uint8), body, px_per_mm)


def _rim_mm(rng: np.random.Generator, size_mm: tuple[float, float]) -> np.ndarray:
    angle = np.linspace(0, 2 * np.pi, 240, endpoint=False)
    radius = 1 + sum(rng.normal(0, 0.09 / k) * np.cos(k * angle + rng.uniform(0, 7)) for k in range(2, 9))
    ring = np.column_stack([np.cos(angle), np.sin(angle)])
    ring = np.sign(ring) * np.abs(ring) ** rng.uniform(0.6, 1) * np.asarray(radius)[:, None]
    return ring / np.abs(ring).max(axis=0) * size_mm / 2


def _grooves_mm(rng: np.random.Generator, size_mm: tuple[float, float]) -> list[tuple[np.ndarray, float]]:
    """The furrows between a shell's scutes, and the cracks of divination."""
    grooves = []
    for _ in range(rng.integers(1, 4)):
        x = np.linspace(-8, size_mm[0] + 8, 60)
        y = rng.uniform(0, size_mm[1]) + rng.normal(0, 0.25) * x + 1.5 * wander(rng, 60, 15)
        grooves.append((np.column_stack([x, y]), rng.uniform(0.3, 0.8)))
    for _ in range(round(size_mm[0] * size_mm[1] / 1200)):
        centre = rng.uniform(0, size_mm)
        grooves.append((centre + rng.normal([[0, -6], [0, 0], [0, 6]], 0.4), 0.2))
        grooves.append((centre + np.array([[0, 0], [rng.choice([-7, 7]), rng.normal(-1, 1)]]), 0.2))
    return grooves


def _signs_mm(rng: np.random.Generator, size_mm: tuple[float, float]) -> list[tuple[np.ndarray, float]]:
    """Invented signs of a few straight cuts on a grid, many of them symmetrical."""
    height, width_mm = rng.uniform(5, 9), rng.uniform(0.17, 0.38)
    cuts = []
    for x in np.arange(rng.uniform(0, height), size_mm[0], 1.15 * height):
        top = rng.uniform(-0.2, 0.6) * size_mm[1]
        for y in np.arange(top, min(size_mm[1], top + rng.uniform(0.2, 0.9) * size_mm[1]), 1.25 * height):
            strokes = [rng.integers(-2, 3, (rng.integers(2, 4), 2)) / 4 for _ in range(rng.integers(2, 4))]
            strokes += [stroke * [-1, 1] for stroke in strokes] if rng.random() < 0.6 else []
            strokes.append(np.array([[0, -0.5], [0, rng.uniform(0, 0.5)]]))
            cuts += [
                (rng.normal(stroke, 0.025) * [0.65 * height, height] + [x, y], width_mm) for stroke in strokes
            ]
    return cuts
