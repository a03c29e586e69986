"""Squares of rubbing for the tracer to learn on, with what it should answer."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from estampage.copies.network import WORKING_DPI
from estampage.training.copies.aligning import COPY_DPI
from estampage.training.copies.material import CRACK, SIGN, STEPS_PER_PX, UNKNOWN, Fragment, Plate
from estampage.training.signs.media import Rng, blur, noise, within

TILE_PX = 192
TILE = (TILE_PX, TILE_PX)
FAR_PX = 12.0
PLATES, CARVED, REAL = 4, 1, 1
"""How many tiles of each kind make a batch."""


@dataclass(frozen=True, eq=False)
class Tile:
    tones: np.ndarray
    distance_px: np.ndarray
    """To the middle of the nearest line."""
    weight: np.ndarray
    """How well the distance is known, from 0 to 1."""
    kinds: np.ndarray
    """`SIGN` or `CRACK` on lines whose kind is known, and else `UNKNOWN`."""


def _view(points_px: np.ndarray, zoom: float, turn_degrees: float, rng: Rng) -> np.ndarray:
    """Make a 2 x 3 matrix that brings one of the points into the tile, mirrored half of the time."""
    matrix = cv2.getRotationMatrix2D((0, 0), rng.normal(0, turn_degrees), zoom)
    matrix[0] *= rng.choice([-1, 1])
    matrix[:, 2] = (
        TILE_PX * rng.uniform(0.25, 0.75, 2) - matrix[:, :2] @ points_px[rng.integers(len(points_px))]
    )
    return matrix


def _seen(image: np.ndarray, matrix: np.ndarray, outside: float, how: int = cv2.INTER_LINEAR) -> np.ndarray:
    return cv2.warpAffine(image, matrix, TILE, flags=how, borderValue=outside)


def _lines_seen(plate: Plate, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Look at a copy. Returns the distances, the kinds, and the matrix for the rubbing under it."""
    steps = _seen(plate.distance, matrix, 255)
    distance_px = steps * np.float32(np.hypot(*matrix[0, :2]) / STEPS_PER_PX)
    distance_px[steps == 255] = FAR_PX
    for_rubbing = matrix @ [[2, 0, 0.5], [0, 2, 0.5], [0, 0, 1]]
    return distance_px, _seen(plate.kinds, for_rubbing, UNKNOWN, cv2.INTER_NEAREST), for_rubbing


def plate_tile(plate: Plate, fragment: Fragment, rng: Rng) -> Tile:
    """Cut a tile from a plate. Some get the speckle of a fragment."""
    zoom = WORKING_DPI / COPY_DPI * np.exp(rng.uniform(-0.3, 0.15))
    distance_px, kinds, matrix = _lines_seen(plate, _view(plate.lines_px, zoom, 7, rng))
    tones = _seen(plate.tones, matrix, 1, cv2.INTER_CUBIC)
    if rng.random() < 0.15:
        view = _view(fragment.bone_px, 1, 90, rng)
        speckle = _seen(fragment.wiped, view, 0) * cv2.erode(_seen(fragment.bone, view, 0), np.ones((15, 15)))
        tones += (1 - tones) * speckle.clip(0, 1)
    return Tile(tones, distance_px, np.ones(TILE, np.float32), kinds)


def real_tile(fragment: Fragment, matrix: np.ndarray) -> Tile:
    """Cut a tile from a fragment, whose speckle and flaking must not be drawn."""
    tones, kinds = _seen(fragment.tones, matrix, 1), _seen(fragment.kinds, matrix, CRACK, cv2.INTER_NEAREST)
    on_strokes = (kinds == SIGN) & (tones > 0.5) & (_seen(fragment.bone, matrix, 0) > 0)
    weight = (kinds == CRACK) * np.float32(0.6)
    return Tile(tones, np.full(TILE, FAR_PX, np.float32), weight, np.where(on_strokes, SIGN, UNKNOWN))


def carved_tile(plate: Plate, fragment: Fragment, rng: Rng, *, wiped: bool) -> Tile:
    """Carve the lines of a copy into a fragment: all over a `wiped` one, or else between its own marks."""
    view = _view(fragment.bone_px, np.exp(rng.uniform(-0.2, 0.4)), 10, rng)
    real, bone = real_tile(fragment, view), _seen(fragment.bone, view, 0)
    ground, known, kinds = real.tones, real.weight > 0, real.kinds
    if wiped:
        ground, kinds = _seen(fragment.wiped, view, 1), np.full(TILE, UNKNOWN)
        known = cv2.morphologyEx(bone, cv2.MORPH_GRADIENT, np.ones((13, 13))) == 0
    surface = (bone > 0) & (blur(ground, 2.5) < 0.75) & (wiped | known)

    zoom = WORKING_DPI / COPY_DPI * np.exp(rng.uniform(-0.5, 0.5))
    places = plate.signs_px if len(plate.signs_px) else plate.lines_px
    distance_px, line_kinds, _ = _lines_seen(plate, _view(places, zoom, 5, rng))
    reach_px = rng.uniform(0.7, 2.1) * zoom / 0.75 * (1 + 0.2 * noise(rng, 7, TILE))
    reach_px += noise(rng, 35, TILE) * rng.uniform(0.05, 0.35)
    swelling = (noise(rng, 3, TILE) + 0.5 * noise(rng, 14, TILE)).clip(0) * rng.uniform(0, 2)
    cover = within(distance_px, reach_px + swelling * blur((line_kinds == CRACK).astype(np.float32), 3) * 1.5)
    light = (rng.uniform(0.45, 1.3) + noise(rng, 6, TILE) * rng.uniform(0, 0.25)).clip(0.2, 1)
    carving = blur((cover * light * surface).astype(np.float32), rng.uniform(0.4, 0.9))
    on_line = surface & (distance_px < 2)
    distance_px[~surface] = FAR_PX
    hidden = (bone > 0) & ~surface & (cv2.dilate(on_line.view(np.uint8), np.ones((11, 11))) > 0)
    weight = ((known & ~hidden) | on_line).astype(np.float32)
    return Tile(ground + (1 - ground) * carving, distance_px, weight, np.where(on_line, line_kinds, kinds))


def _scanned(tones: np.ndarray, rng: Rng) -> np.ndarray:
    """Tone a tile as another printer and scanner might."""
    if rng.random() < 0.15:
        tones = ((tones - rng.uniform(0.05, 0.25)) * rng.uniform(1.3, 2.2)).clip(0, 1)
    if rng.random() < 0.15:
        tones = blur(tones, rng.uniform(0.5, 1.1))
    ink = rng.normal(0, 0.05)
    return ink + tones * (rng.uniform(0.85, 1.08) - ink)


def make_batch(plates: Sequence[Plate], fragments: Sequence[Fragment], rng: Rng) -> list[np.ndarray]:
    """Stack tiles as (n, 1, height, width) arrays of tones, distances, weights and kinds."""
    lengths = np.array([len(plate.lines_px) for plate in plates])

    def pair() -> tuple[Plate, Fragment]:
        # Of two fragments the larger is taken, since it fills more of a tile.
        some = (fragments[number] for number in rng.integers(len(fragments), size=2))
        return plates[rng.choice(len(plates), p=lengths / lengths.sum())], max(
            some, key=lambda one: len(one.bone_px)
        )

    tiles = [plate_tile(*pair(), rng) for _ in range(PLATES)]
    tiles += [carved_tile(*pair(), rng, wiped=True) for _ in range(CARVED)]
    tiles += [carved_tile(*pair(), rng, wiped=False) for _ in range(REAL)]
    parts = [(_scanned(one.tones, rng), one.distance_px, one.weight, one.kinds) for one in tiles]
    return [np.array(part, np.float32)[:, None] for part in zip(*parts, strict=True)]
