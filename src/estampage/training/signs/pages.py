"""Simulated pages with known boxes: rubbings, hand copies and carved walls."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from estampage.signs.detection import WORKING_DPI
from estampage.training.signs import media
from estampage.training.signs.grounds import Ground
from estampage.training.signs.media import Rng, blur, noise, scratches, within
from estampage.training.signs.real import DPI, Rubbing

TILE_PX = 160
TILE = (TILE_PX, TILE_PX)
FAR_PX = 9.0


@dataclass(frozen=True)
class Tile:
    """Greys from 0 (black) to 1, the boxes to find, and boxes that count neither way."""

    image: np.ndarray
    boxes: np.ndarray
    doubtful: np.ndarray


@dataclass
class _Inscription:
    """The distance fields of all the signs on a tile."""

    fields: np.ndarray = field(default_factory=lambda: np.full((4, *TILE), FAR_PX, np.float32))
    placed: list[tuple[tuple[slice, slice], np.ndarray]] = field(default_factory=list)

    def place(self, sign: np.ndarray, x: float, y: float) -> None:
        """Put the sign's middle at x, y."""
        height, width = sign.shape[1:]
        top, left = round(y - height / 2), round(x - width / 2)
        window = np.s_[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]
        target = self.fields[:, *window]
        part = sign[:, max(-top, 0) :, max(-left, 0) :][:, : target.shape[1], : target.shape[2]]
        if part.size:
            np.minimum(target, part, out=target)
            self.placed.append((window, (part[0] < 0.8) / max(1, np.count_nonzero(sign[0] < 0.8))))

    def tile(self, image: np.ndarray, surface: np.ndarray) -> Tile:
        """A sign is boxed as far as it lies on the surface, and is doubtful if most of it is gone."""
        boxes: list[list[int]] = []
        doubtful: list[list[int]] = []
        for window, ink in self.placed:
            kept = ink * surface[window]
            if kept.sum() > 0.08:
                x, y, width, height = cv2.boundingRect((kept > 0).view(np.uint8))
                x, y = x + window[1].start, y + window[0].start
                (boxes if kept.sum() > 0.45 else doubtful).append(
                    [x - 1, y - 1, x + width + 1, y + height + 1]
                )
        return Tile(image, np.reshape(boxes, (-1, 4)), np.reshape(doubtful, (-1, 4)))


@dataclass(frozen=True, eq=False)
class Script:
    """Shapes of oracle-bone signs, the rows that show each label, and the layouts of real bones."""

    shapes: np.ndarray
    rows: Mapping[str, np.ndarray]
    layouts: Sequence[tuple[np.ndarray, list[str]]]


def _warped(shape: np.ndarray, rng: Rng, distortion: float) -> tuple[np.ndarray, int, int]:
    """A sign's fields with a narrow border, and the width and height of its strokes."""
    fields = media.warp(shape, rng, distortion)
    x, y, width, height = cv2.boundingRect((fields[0] < 1.2).view(np.uint8))
    return (
        fields[:, max(0, y - 8) : y + height + 8, max(0, x - 8) : x + width + 8],
        max(width, 4),
        max(height, 4),
    )


def _scaled(fields: np.ndarray, across: float, down: float) -> np.ndarray:
    sized = np.array([cv2.resize(plane, None, fx=across, fy=down) for plane in fields])
    return np.where(sized > 11, FAR_PX, sized * (across * down) ** 0.5)


def _sign(shapes: np.ndarray, longest_px: float, rng: Rng) -> tuple[np.ndarray, float, float]:
    """A random sign's fields at the size asked, with its width and height."""
    fields, width, height = _warped(shapes[rng.integers(len(shapes))], rng, 0.5)
    scale = longest_px / max(width, height, 20)
    return _scaled(fields, scale, scale), width * scale, height * scale


def _laid_out(script: Script, rng: Rng) -> _Inscription:
    """Part of a real bone's text, each sign at its true place and size."""
    inscription = _Inscription()
    places, labels = script.layouts[int(rng.integers(len(script.layouts)))]
    places = places * (WORKING_DPI / DPI * np.exp(rng.normal(0, 0.15)))
    middle = places[rng.integers(len(places)), :2] + rng.normal(0, TILE_PX / 6, 2)
    for (x, y, width, height), label in zip(places - [*middle, 0, 0], labels, strict=True):
        if max(abs(x) - width / 2, abs(y) - height / 2) < TILE_PX / 2:
            row = rng.choice(script.rows.get(label, len(script.shapes)))
            fields, own_width, own_height = _warped(script.shapes[row], rng, 0.8)
            scale = max(width, height, 9) / max(own_width, own_height, 20)
            across, down = np.clip([width / own_width, height / own_height], scale / 1.4, scale * 1.4)
            inscription.place(_scaled(fields, across, down), x + TILE_PX / 2, y + TILE_PX / 2)
    return inscription


def view(bone: np.ndarray, rng: Rng, closest: float = 0.3) -> np.ndarray:
    """A 2 x 3 matrix from a page to a tile that is mostly, not always, centred on the bone."""
    for _ in range(20 if rng.random() < 0.9 else 1):
        y, x = (int(side * rng.beta(2, 2)) for side in bone.shape)
        if bone[y, x]:
            break
    matrix = cv2.getRotationMatrix2D((x, y), rng.normal(0, 3), np.exp(rng.uniform(-0.35, closest)))
    matrix[0] *= rng.choice([-1, 1])
    matrix[:, 2] = TILE_PX / 2 - matrix[:, :2] @ (x, y)
    return matrix


def seen(image: np.ndarray, matrix: np.ndarray, outside: float) -> np.ndarray:
    return cv2.warpAffine(image.astype(np.float32, copy=False), matrix, TILE, borderValue=outside)


def _cracks(rng: Rng) -> np.ndarray:
    """Grooves and breaks, far longer than any stroke, that swell and fade."""
    drawn = np.ones(TILE, np.uint8)
    for _ in range(rng.choice(4, p=[0.4, 0.33, 0.17, 0.1])):
        heading = rng.uniform(0, 2 * np.pi) + np.cumsum(rng.normal(0, 0.08, 40)) + rng.normal(0, 0.3, 40)
        path = np.cumsum(np.stack([np.cos(heading), np.sin(heading)], axis=1), axis=0) * rng.uniform(2, 7)
        cv2.polylines(drawn, [(path - path[20] + rng.random(2) * TILE_PX).astype(np.int32)], False, 0)
    reach = rng.exponential(1.0) + noise(rng, 5, TILE) * 0.6 + noise(rng, 30, TILE) * 0.4
    return within(cv2.distanceTransform(drawn, cv2.DIST_L2, 3), reach * rng.uniform(0.6, 1.5))


def _burn_cracks(rng: Rng) -> np.ndarray:
    """Copyists draw the cracks of divination, which look like a very large 卜."""
    drawn = np.zeros(TILE, np.uint8)
    for _ in range(rng.choice(3, p=[0.4, 0.45, 0.15])):
        fork, length = rng.random(2) * TILE_PX, rng.uniform(45, 85)
        trunk = np.array([rng.normal(0, 0.05), 1]) * length
        branch = np.array([rng.choice([-1, 1]), rng.normal(-0.15, 0.15)]) * length * rng.uniform(0.6, 1.1)
        path = fork + np.array([-0.4 * trunk, 0.6 * trunk, [0, 0], branch])
        cv2.polylines(drawn, [path.astype(np.int32)], False, 255, int(rng.integers(1, 3)), cv2.LINE_AA)
    return drawn / np.float32(255)


def rubbing(script: Script, ground: Ground, rng: Rng) -> Tile:
    # Specks seen from close by must not pass for signs, or the search for a page's scale runs away.
    matrix = view(ground.bone, rng, closest=1.3 if rng.random() < 0.3 else 0.3)
    under, bone = seen(ground.wiped, matrix, 1), seen(ground.bone, matrix, 0) > 0.5
    inscription = _laid_out(script, rng)
    reach = noise(rng, 9, TILE) * rng.uniform(0.1, 0.35) + noise(rng, 35, TILE) * rng.uniform(0.05, 0.3)
    if rng.random() < 0.5:
        cover = within(inscription.fields[0], reach + rng.uniform(-0.1, 0.7))
    else:
        cover = within(inscription.fields[1], reach + rng.uniform(0.6, 1.7))
    wear = scratches(TILE, rng.choice([0, 0, 1, 4]), rng) * rng.uniform(0.3, 0.9)
    if rng.random() < 0.3:  # a flaking surface
        flakes = (
            noise(rng, int(rng.integers(8, 25)), TILE)
            + 0.5 * noise(rng, 40, TILE)
            + 0.7 * noise(rng, 2, TILE)
        )
        wear = np.maximum(wear, ((flakes - rng.uniform(1.1, 2)) * 3).clip(0, 1))
    image = media.rubbed(np.maximum(cover, np.maximum(wear, _cracks(rng))), under, rng, sharpness=1.3)
    return inscription.tile(np.where(bone, image, under), bone & (blur(under, 2) < 0.8))


def hand_copy(script: Script, ground: Ground, rng: Rng) -> Tile:
    matrix = view(ground.bone, rng)
    bone = blur(seen(ground.bone, matrix, 0), 1) > 0.5
    if rng.random() < 0.3:
        bone[:] = True
    inscription = _laid_out(script, rng)
    lines = within(inscription.fields[1], rng.uniform(0.5, 1.5) + noise(rng, 9, TILE) * 0.15) * bone
    if rng.random() < 0.4:
        lines = within(inscription.fields[0], rng.uniform(0, 0.5)) * bone
    edge = cv2.morphologyEx(bone.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((rng.integers(2, 4),) * 2))
    cracks = _cracks(rng)
    hollow = cv2.dilate(cracks, np.ones((rng.integers(5, 16),) * 2)) > 0.5
    stipple = hollow & (noise(rng, 40, TILE) > rng.uniform(0.8, 3))
    if rng.random() < 0.5:  # a wide break is drawn by its two edges, often with dots between
        cracks = cv2.morphologyEx(hollow.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((2, 2))) | stipple
    lines = np.maximum.reduce([lines, edge, cracks * bone, _burn_cracks(rng) * bone]).astype(np.float32)
    # The paper keeps its printed numbers, which are not signs.
    paper = np.where(cv2.dilate(bone.view(np.uint8), np.ones((13, 13))), 1, seen(ground.wiped, matrix, 1))
    return inscription.tile(paper * (1 - blur(lines, rng.uniform(0.3, 0.8))), bone)


def wall(shapes: np.ndarray, rng: Rng) -> Tile:
    """Ruled columns in which tall signs stand side by side and flat ones are stacked."""
    inscription, rules = _Inscription(), np.zeros(TILE, np.float32)
    pitch = rng.uniform(36, 84)
    for left in np.arange(-rng.uniform(0, pitch), TILE_PX, pitch):
        cv2.line(rules, (int(left), 0), (int(left + rng.normal(0, 2)), TILE_PX), 1, int(rng.integers(1, 3)))
        y = -rng.uniform(0, pitch / 2)
        while y < TILE_PX:
            size = rng.uniform(0.65, 0.95) if rng.random() < 0.75 else rng.uniform(0.28, 0.5)
            row = [_sign(shapes, pitch * size, rng)]
            if row[0][1] < 0.5 * pitch:
                row += [_sign(shapes, pitch * rng.uniform(0.3, 0.9), rng) for _ in range(3)]
            row = [row[0], *[sign for sign in row[1:] if sign[1] + row[0][1] < 0.78 * pitch][:1]]
            gap, height = (pitch - sum(s[1] for s in row)) / (len(row) + 1), max(s[2] for s in row)
            x = left + gap
            for sign, width, _ in row:
                inscription.place(sign, x + width / 2, y + height / 2)
                x += width + gap
            y += height + pitch * rng.uniform(0.02, 0.16)
    if rng.random() < 0.15:
        dark = within(inscription.fields[0], rng.uniform(0.1, 0.6))
    else:
        dark = media.photographed(inscription.fields + 0.3, rng)
    return inscription.tile(0.85 - dark - blur(rules, 0.7) * rng.uniform(0, 0.7), np.ones(TILE, bool))


def real(page: Rubbing, rng: Rng) -> Tile:
    """Part of a real rubbing, so that real strokes, flakes and cracks are learnt too."""
    zoom, (ink, paper) = WORKING_DPI / page.dpi, page.tones
    matrix = view(page.working < (ink + paper) / 2, rng)
    if len(signs := page.boxes_px[page.states == "whole"]) and rng.random() < 0.6:  # Most of a bone is bare.
        middle = zoom * rng.choice(signs).reshape(2, 2).mean(axis=0) + rng.normal(0, TILE_PX / 7, 2)
        matrix[:, 2] = TILE_PX / 2 - matrix[:, :2] @ middle
    toned = (cv2.warpAffine(page.working, matrix, TILE, borderValue=paper) - np.float32(ink)) / (paper - ink)
    middles = zoom * (page.boxes_px[:, :2] + page.boxes_px[:, 2:]) / 2 @ matrix[:, :2].T + matrix[:, 2]
    halves = zoom * (page.boxes_px[:, 2:] - page.boxes_px[:, :2]) / 2 * np.hypot(*matrix[0, :2])
    boxes = np.hstack([middles - halves, middles + halves])
    sure = ((boxes > -4) & (boxes < TILE_PX + 4)).all(axis=1) & np.isin(page.states, ("whole", "broken"))
    image = media.rubbed(np.zeros(TILE, np.float32), toned * rng.uniform(0.7, 1.1), rng)
    return Tile(image, boxes[sure], boxes[~sure & (page.states != "none")])
