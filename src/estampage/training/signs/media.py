"""One drawing of a sign, redrawn as another scribe might cut it and as each medium would show it."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes
from skimage.morphology import skeletonize

from estampage.signs.framing import frame, shrink, stroke_polarity, trim
from estampage.training.signs.grounds import disc

CANVAS_PX = 88
SIGN_PX = 60
STEPS = 16  # distances are stored in sixteenths of a pixel
INSIDE_PX = 4  # and offset, so that those inside a stroke fit a byte

Rng = np.random.Generator
_AXIS = np.arange(CANVAS_PX, dtype=np.float32) - (CANVAS_PX - 1) / 2
_GRID = np.stack(np.meshgrid(_AXIS, _AXIS), axis=-1)


def _distance(mask: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 5)


def shape_of(grey: np.ndarray) -> np.ndarray:
    """Distances to a drawing's strokes, centre lines, silhouette and narrow hollows: (88, 88, 4) bytes.

    Distances survive warping, and a threshold on them gives strokes of any width.
    """
    sign = shrink(trim(grey)).astype(np.float32)
    if stroke_polarity(sign) < 0:
        sign = 255 - sign
    scale = 2.24 * SIGN_PX / max(sign.shape)
    sign = cv2.resize(sign, [max(2, round(side * scale)) for side in sign.shape[::-1]])
    ink = np.zeros((2 * CANVAS_PX, 2 * CANVAS_PX), bool)
    top, left = (CANVAS_PX - side // 2 for side in sign.shape)
    ink[top : top + sign.shape[0], left : left + sign.shape[1]] = sign > 0.62 * sign.min() + 0.38 * sign.max()
    solid = binary_fill_holes(cv2.morphologyEx(ink.view(np.uint8), cv2.MORPH_CLOSE, disc(3)))
    narrow = solid & (cv2.morphologyEx(ink.view(np.uint8), cv2.MORPH_CLOSE, disc(13)) > 0)
    fields = [_distance(mask) - _distance(~mask) for mask in (ink, skeletonize(ink), solid, narrow)]
    halved = cv2.resize(np.dstack(fields), (CANVAS_PX, CANVAS_PX), interpolation=cv2.INTER_AREA) / 2
    return np.clip((halved + INSIDE_PX) * STEPS, 0, 255).astype(np.uint8)


def noise(rng: Rng, cells: int, shape: tuple[int, ...]) -> np.ndarray:
    """Smooth noise of about unit strength, with `cells` swells to the width of one sign's canvas."""
    coarse = rng.standard_normal([max(2, cells * side // CANVAS_PX) for side in shape], np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def warp(shape: np.ndarray, rng: Rng, strength: float = 1.0, zoom: float = 1.0) -> np.ndarray:
    """Turn, shear, squeeze, mirror and bend a shape. Gives its four distances in pixels."""
    turn, shear, squeeze = rng.normal(0, (0.11, 0.08, 0.17)) * strength
    wide, tall = np.exp(max(squeeze, 0)) * (1 if rng.random() < 0.5 else -1), np.exp(max(-squeeze, 0))
    turn *= 2.2 if rng.random() < 0.2 else 1
    cos, sin, centre = np.cos(turn) / zoom, np.sin(turn) / zoom, (CANVAS_PX - 1) / 2
    matrix = np.array([[wide * cos, wide * (shear - sin), centre], [tall * sin, tall * cos, centre]])
    sway = rng.standard_normal((4, 4, 2), np.float32) * 2.4
    bend = rng.standard_normal((9, 9, 2), np.float32) * 0.45 + cv2.resize(
        sway, (9, 9), interpolation=cv2.INTER_CUBIC
    )
    bend = cv2.resize(bend * np.float32(strength * rng.uniform(0.4, 1.2)), (CANVAS_PX, CANVAS_PX))
    source = cv2.transform(_GRID, matrix) + bend
    warped = cv2.remap(shape, source, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.ascontiguousarray(warped.transpose(2, 0, 1)) * np.float32(1 / STEPS) - INSIDE_PX


def within(distance: np.ndarray, reach: float | np.ndarray) -> np.ndarray:
    return (reach - distance + 0.5).clip(0, 1)


def strokes(fields: np.ndarray, rng: Rng, *, rough: float) -> np.ndarray:
    """The cover, from 0 to 1, of strokes of a random width; `rough` makes them swell and break."""
    # A sign of few strokes stays legible, and is found, with much fatter ones.
    room = rough * min(2.6, 260 / (1 + np.count_nonzero(fields[1] < 0.8)))
    if rng.random() < 0.45:
        distance, reach = fields[0], rng.uniform(-0.2, 0.2 + 0.7 * room)
    else:
        distance, reach = fields[1], rng.uniform(0.7, 1.5 + 1.1 * room)
    if not rough:
        return within(distance, reach)
    swell = noise(rng, 7, distance.shape) * rng.uniform(0.1, 0.5) + noise(
        rng, 24, distance.shape
    ) * rng.uniform(0, 0.35)
    return within(distance, reach + swell * rough)


def scratches(shape: tuple[int, ...], count: int, rng: Rng) -> np.ndarray:
    """Wandering cracks and stray strokes."""
    drawn = np.zeros(shape, np.uint8)
    for _ in range(count):
        heading = rng.uniform(0, 2 * np.pi) + np.cumsum(rng.normal(0, 0.25, 6))
        steps = np.stack([np.cos(heading), np.sin(heading)], axis=1) * rng.uniform(2, 14)
        path = (rng.random(2) * shape[::-1] + np.cumsum(steps, axis=0)).astype(np.int32)
        cv2.polylines(drawn, [path], False, int(rng.integers(70, 256)), int(rng.integers(1, 4)), cv2.LINE_AA)
    return drawn * np.float32(1 / 255)


def blur(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (2 * int(2 * sigma) + 3,) * 2, sigma)


def rubbed(cover: np.ndarray, ground: np.ndarray, rng: Rng, sharpness: float = 1.0) -> np.ndarray:
    """Strokes left white, unevenly, in the ink of a real rubbing."""
    light = (
        rng.uniform(0.35, 1.1) * sharpness * (1 + noise(rng, 6, cover.shape) * rng.uniform(0, 0.35))
    ).clip(0.05, 1)
    if rng.random() < 0.35:
        cover = np.maximum(cover, scratches(cover.shape, int(rng.integers(1, 4)), rng))
    if rng.random() < 0.35:
        flakes = (
            noise(rng, int(rng.integers(8, 30)), cover.shape)
            + 0.6 * noise(rng, 4, cover.shape)
            + 0.8 * blur(cover, 2)
        )
        cover = np.maximum(cover, ((flakes - rng.uniform(1.3, 2.4)) * 3).clip(0, 1))
    return ground + (1 - ground) * blur(cover * light, rng.uniform(0.4, 1.3) / sharpness)


def carved(fields: np.ndarray, rng: Rng) -> np.ndarray:
    """How much darker than the wall a sunken sign is: its paint, its cut lines and their shadows."""
    rough = noise(rng, 14, fields.shape[1:]) * rng.uniform(0, 0.5) + rng.uniform(-0.3, 1.1)
    body_distance = fields[2 if rng.random() < 0.7 else 3]
    body = within(body_distance, rough)
    edge = body - within(body_distance, rough - rng.uniform(1.2, 3.2))
    detail = within(fields[0], rough * 0.6) * (
        rng.uniform(-0.2, 1.1) + 0.3 * noise(rng, 4, fields.shape[1:])
    ).clip(0, 1)
    lines = np.maximum(edge * rng.uniform(0.3, 1), detail)
    depth = blur(body * rng.uniform(0.3, 1) + lines * rng.uniform(0, 0.6), rng.uniform(0.7, 1.5))
    sun = rng.uniform(0, 2 * np.pi)
    slope = cv2.Sobel(depth, -1, 1, 0) * float(np.cos(sun)) + cv2.Sobel(depth, -1, 0, 1) * float(np.sin(sun))
    shade = np.maximum(slope, slope * rng.uniform(0, 0.6)) * rng.uniform(0, 0.45)
    paint = body * (rng.uniform(-0.15, 0.8) + noise(rng, 12, fields.shape[1:]) * rng.uniform(0, 0.22)).clip(
        0, 1
    )
    if rng.random() < 0.2:  # carvers add feathers, pupils and scales that a font leaves out
        paint += scratches(body.shape, 6, rng) * body * 0.4
    return blur(np.maximum(paint, lines * rng.uniform(0.4, 1)) + 0.25 * paint + shade, rng.uniform(0.5, 1.4))


def photographed(fields: np.ndarray, rng: Rng) -> np.ndarray:
    wall = noise(rng, 3, fields.shape[1:]) * rng.uniform(0, 0.07) + noise(
        rng, int(rng.integers(25, 70)), fields.shape[1:]
    ) * rng.uniform(0.01, 0.08)
    if rng.random() < 0.3:
        wall += blur(scratches(wall.shape, 2, rng), 1) * rng.uniform(0.1, 0.6)
    return (carved(fields, rng) + wall) * rng.uniform(0.4, 0.8)


def _crop(image: np.ndarray, fields: np.ndarray, rng: Rng, looseness: float) -> np.ndarray:
    """Box the sign as a person would, with about `looseness` pixels to spare, unevenly."""
    x, y, width, height = cv2.boundingRect((fields[0] < 1.5).view(np.uint8))
    left, top, right, bottom = (
        rng.normal(looseness, 1.5 + looseness / 2.5, 4).clip(-min(width, height) / 6).astype(int)
    )
    crop = image[max(0, y - top) : y + height + bottom, max(0, x - left) : x + width + right]
    return crop if min(crop.shape) >= 4 else image


def degrade(crop: np.ndarray, rng: Rng) -> np.ndarray:
    """Now and then make a crop a thumbnail, padded to a square as data sets do."""
    if rng.random() < 0.6:
        return crop
    crop = shrink(crop, int(rng.integers(24, 40)))
    if rng.random() < 0.6:
        rows, columns = ((max(crop.shape) - side) // 2 for side in crop.shape)
        crop = cv2.copyMakeBorder(crop, rows, rows, columns, columns, cv2.BORDER_CONSTANT, value=0)
    return crop


def picture(
    shape: np.ndarray, medium: str, patches: np.ndarray, rng: Rng, strength: float = 1.0
) -> np.ndarray:
    """A grey crop of the sign as a `drawing`, a `rubbing` or a `photograph`."""
    loose = medium == "rubbing" and rng.random() < 0.5
    zoom = rng.uniform(0.75, 1) if loose else 1
    fields = warp(shape, rng, strength * (0.6 if medium == "drawing" else 1), zoom)
    if medium == "drawing":
        drawn = blur(strokes(fields, rng, rough=float(rng.random() < 0.25)), rng.uniform(0.3, 0.8))
        return (255 - 255 * drawn).astype(np.uint8)
    if medium == "photograph":
        image = _crop(photographed(fields, rng), fields, rng, 2.5)
        return (215 - 200 * image).clip(0, 255).astype(np.uint8)
    ground = np.rot90(patches[rng.integers(len(patches))], int(rng.integers(4))).astype(np.float32)
    cover = strokes(fields, rng, rough=1)
    if loose and rng.random() < 0.4:  # a neighbour reaches into the box
        neighbour = np.roll(cover[::-1], rng.integers(30, 58, 2), (0, 1))
        cover = np.maximum(cover, neighbour * (fields[2] > 6))
    image = rubbed(cover, ground, rng)
    if rng.random() < 0.14:  # the bone broke through the sign
        side = rng.uniform(0, 2 * np.pi)
        across = (
            _GRID[..., 0] * float(np.cos(side))
            + _GRID[..., 1] * float(np.sin(side))
            + 3 * noise(rng, 6, image.shape)
        )
        image = np.maximum(image, ((across - rng.uniform(6, 24)) / 2).clip(0, 1))
    ink = rng.uniform(15, 90)
    return degrade(
        (ink + (245 - ink) * _crop(image, fields, rng, rng.uniform(4, 12) if loose else 2.5))
        .clip(0, 255)
        .astype(np.uint8),
        rng,
    )


def jostled(grey: np.ndarray, rng: Rng, strength: float = 1.0) -> np.ndarray:
    """A real picture turned, squeezed, mirrored, cropped and toned a little differently."""
    grey = shrink(grey, CANVAS_PX)
    size = np.array(grey.shape[::-1])
    turn, shear, squeeze, zoom = rng.normal(0, (0.09, 0.06, 0.13, 0.06)) * strength
    stretch = np.exp([squeeze, -squeeze])
    linear = np.array([[1, shear - turn], [turn, 1]]) * stretch * (rng.choice([-1, 1]), 1) * np.exp(zoom)
    shift = size * stretch * (0.5 + rng.normal(0, 0.035 * strength, 2)) - linear @ (size - 1) / 2
    canvas = np.ceil(size * stretch).astype(int).tolist()
    moved = cv2.warpAffine(grey, np.column_stack([linear, shift]), canvas, borderValue=float(np.median(grey)))
    image = (moved / np.float32(255)) ** float(np.exp(rng.normal(0, 0.3 * strength)))
    image = blur(image, rng.uniform(0.2, 0.3 + size.max() / 110) * strength)
    image += noise(rng, 30, image.shape) * (image.std() * rng.uniform(0, 0.35) * strength)
    if rng.random() < 0.25 * strength:
        image += scratches(image.shape, 2, rng) * (np.percentile(image, 97) - np.median(image))
    return degrade((255 * image).clip(0, 255).astype(np.uint8), rng)


def frames(
    examples: Sequence[np.ndarray], mix: dict[str, float], strength: float, patches: np.ndarray, rng: Rng
) -> np.ndarray:
    """The encoder's input for each example, in a medium drawn by the shares in `mix`."""
    chosen = rng.choice(list(mix), len(examples), p=list(mix.values()))
    return np.array(
        [
            frame(
                jostled(one, rng, strength)
                if medium == "own"
                else picture(one, medium, patches, rng, strength)
            )
            for one, medium in zip(examples, chosen, strict=True)
        ]
    )
