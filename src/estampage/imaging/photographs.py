"""The bone in a museum's photograph, without its shadow and the rulers, cards and labels around it.

Bone has grain and one family of colours. A shadow is smooth, and what was made is flat, printed or square.
Pictures are worked on at one size, since a photograph's scale is seldom known. Colours are in Lab.
"""

from typing import NamedTuple

import cv2
import numpy as np

from estampage.imaging import masks

WORKING_SIDE_PX = 900
LEAST_GRAIN = 0.3
"""In lightness, of 100."""
LEAST_TINT = 6.0
SQUARE = 0.92
"""An object that fills this share of the rectangle around it was made."""
SMALLEST_SHARE = 0.03
"""Of the main piece's area, for a further piece."""


class Surface(NamedTuple):
    """One connected stretch of grain that stands out from the ground."""

    mask: np.ndarray
    area_px: int
    colour: np.ndarray
    grain: float
    is_made: bool

    @property
    def is_tinted(self) -> bool:
        """Whether it is of bone's ivory, yellow or brown."""
        return bool(_is_warm(self.colour))


class _Scene(NamedTuple):
    """What each pixel of a photograph is like."""

    lab: np.ndarray
    grain: np.ndarray
    apart: np.ndarray
    """It differs from the ground."""
    stark: np.ndarray
    """Black and white lie side by side there, as in print."""


def find_photographed_bone(pixels: np.ndarray) -> np.ndarray | None:
    """Return the mask of the pieces in an RGB or grey photograph, at about `WORKING_SIDE_PX`.

    It is None if nothing has the grain of bone.
    """
    zoom = min(1.0, WORKING_SIDE_PX / max(pixels.shape))
    small = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    small = small if small.ndim == 3 else cv2.cvtColor(small, cv2.COLOR_GRAY2RGB)
    if min(small.shape[:2]) < 64:
        return None
    lab = cv2.GaussianBlur(to_lab(small), (0, 0), 1)
    stark = cv2.morphologyEx(lab[..., 0], cv2.MORPH_GRADIENT, np.ones((9, 9), np.uint8)) > 35
    grain, apart = _grain(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)), _apart_from_ground(lab)
    if pixels.ndim == 2 and not apart.all():  # In grey, bone may differ from its ground by its grain alone.
        is_grainy = grain > max(LEAST_GRAIN, 2.5 * np.median(grain[~apart]))
        apart |= _opened(is_grainy.view(np.uint8), 4) > 0
    scene = _Scene(lab, grain, apart, stark)
    if not scene.apart.any() or not (surfaces := _surfaces(scene)):
        return None
    main = max(surfaces, key=lambda one: one.area_px * (1 + 9 * one.is_tinted) * (1 - 0.98 * one.is_made))
    bone = _flood(small, *_seeds(scene, main, [one for one in surfaces if _belongs_with(one, main)]))
    rings = masks.outer_contours(_opened(bone, 2))
    pieces = [ring for ring in rings if cv2.contourArea(ring) > SMALLEST_SHARE * main.area_px]
    natural = [ring for ring in pieces if not _is_made(ring, scene)]
    natural[1:] = [ring for ring in natural[1:] if not has_ruled_corner(ring)]
    return masks.filled(bone.shape, natural or pieces) if pieces else None


def without_shadow(
    grey: np.ndarray, dark_ground: bool, outlined: np.ndarray, grainy: np.ndarray
) -> np.ndarray:
    """Return the mask of the bone in a grey photograph, of the size of `grainy`.

    `outlined` is all that stands out from the ground, and `grainy` is from `find_photographed_bone`.
    Grain alone loses a bone's smooth parts, so the two are put together, less what is smooth and shaded.
    """
    small = cv2.resize(grey, grainy.shape[::-1], interpolation=cv2.INTER_AREA)
    outlined = (cv2.resize(outlined * 255, grainy.shape[::-1]) > 127).view(np.uint8)
    if not (outlined & grainy).any() or outlined.all():
        return grainy
    ground, grain = np.median(small[outlined == 0]), _grain(small)
    grainy = masks.parts_holding(grainy, grainy & outlined)
    # On a dark ground, it is the ground itself that an outline takes in on its way to a label.
    is_shaded = cv2.GaussianBlur(small, (0, 0), 1) < ground + (20 if dark_ground else -8)
    is_smooth = grain < 0.45 * np.median(grain[grainy > 0])
    is_deep_shadow = small < 0.25 * np.median(small[grainy > 0])
    outside = (is_shaded & (is_smooth | is_deep_shadow) | (outlined == 0)) & (grainy == 0)
    outside = _opened(outside.view(np.uint8), 2)
    outside = masks.parts_holding(outside, outside & _near(outlined == 0, 12))
    rest = _opened((outlined | grainy) & (1 - outside), 7)
    rest = masks.parts_holding(rest, rest & grainy)
    cores = masks.shrink(rest, 6)
    around = (outside | (1 - masks.grow(rest, 8))) & (1 - masks.grow(cores, 3))
    bone = _flood(cv2.cvtColor(small, cv2.COLOR_GRAY2RGB), cores, around)
    return bone if bone.any() else grainy


def _seeds(scene: _Scene, main: Surface, surfaces: list[Surface]) -> tuple[np.ndarray, np.ndarray]:
    """Return the masks of what is surely bone, and of what surely is not."""
    lab, grain, apart, stark = scene
    lightness, unlike = lab[..., 0], _unlike(lab, main)
    # Where bone is burnt its grain is as much fainter, but still more than that of shaded ground.
    shade = np.clip(lightness / main.colour[0], 0.3, 1)
    ground_lightness, ground_grain = (
        np.median(one[::8, ::8][~apart[::8, ::8]]) for one in (lightness, grain)
    )
    of_ground = ground_grain * lightness / max(ground_lightness, 20)
    is_burnt = apart & (shade < 0.65) & (grain > np.maximum(0.6 * main.grain * shade, 2 * of_ground)) & ~stark
    is_burnt &= (lab[..., 2] > -4) & (lab[..., 1] < lab[..., 2] + 5)  # A shadow keeps a cloth's colour.
    is_deep_shadow = lightness < 0.3 * main.colour[0]
    is_blank = _opened((grain < 0.25 * main.grain * shade).view(np.uint8), 4) > 0
    is_flat, is_print = grain < 0.4 * main.grain, main.is_tinted & ~_is_warm(lab) & stark

    is_broken_edge = (shade > 0.4) & (shade < 1) & (grain > main.grain) & _is_warm(lab)
    cores = np.any([one.mask for one in surfaces], axis=0) & (~unlike | is_broken_edge) & ~is_blank
    cores = _opened(masks.fill_holes(cores.view(np.uint8)) & ~(stark & _near(is_blank & apart, 12)), 4)
    burnt = _opened(is_burnt.view(np.uint8), 8)
    burnt = masks.parts_holding(burnt, burnt & _near(cores > 0, 12))
    burnt &= cv2.countNonZero(burnt) > SMALLEST_SHARE * main.area_px  # Less may be a deep shadow's noise.
    cores = masks.shrink(cores | burnt, 3)
    is_other = (is_blank | is_deep_shadow | unlike & (is_flat | is_print)) & ~_near(burnt > 0, 14)
    return cores, masks.shrink((~apart | is_other).view(np.uint8), 1.5) & ~_near(cores > 0, 3)


def to_lab(colour: np.ndarray) -> np.ndarray:
    """Convert uint8 RGB to float Lab, with lightness from 0 to 100."""
    zero, unit = np.array([[0, 128, 128], [2.55, 1, 1]], np.float32)
    return np.asarray((cv2.cvtColor(colour, cv2.COLOR_RGB2LAB) - zero) / unit)


def tinted_share(colour: np.ndarray, mask: np.ndarray) -> float:
    """Return the share of a mask that has the colour of bone, in an RGB picture of its size."""
    lab = to_lab(np.ascontiguousarray(colour[::4, ::4]))[mask[::4, ::4] > 0]
    return float(np.mean(_is_warm(lab) & (lab[:, 0] > 30))) if len(lab) else 0.0


def is_square(ring_px: np.ndarray) -> bool:
    """Tell whether a contour is all but a rectangle."""
    return bool(cv2.contourArea(ring_px) > SQUARE * np.prod(cv2.minAreaRect(ring_px)[1]))


def has_ruled_corner(ring_px: np.ndarray) -> bool:
    """Tell whether a long, straight side of a contour ends in a right angle, as a card's does."""
    corners = cv2.approxPolyDP(ring_px, 2, True)[:, 0] @ [1, 1j]
    sides = (np.roll(corners, -1) - corners) / np.ptp(ring_px, axis=0).max()
    sides = sides[np.abs(sides) > 0.03]
    turns, longer = sides / np.roll(sides, 1), np.maximum(np.abs(sides), np.abs(np.roll(sides, 1)))
    return bool(np.any((longer > 0.3) & (np.abs(turns.real) < 0.05 * np.abs(turns))))


def _is_warm(lab: np.ndarray) -> np.ndarray:
    """Tell where a colour lies between orange-brown and yellow."""
    red, yellow = lab[..., 1], lab[..., 2]
    return (yellow > LEAST_TINT) & (yellow < 50) & (red < 1.1 * yellow) & (red > -0.3 * yellow)


def _grain(grey: np.ndarray) -> np.ndarray:
    """Measure the usual fine detail around each pixel. A median passes over single edges."""
    fine = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 0.6)
    detail = cv2.convertScaleAbs(fine - cv2.GaussianBlur(fine, (0, 0), 1.2), alpha=10)
    return cv2.medianBlur(detail, 13) / np.float32(25.5)


def _apart_from_ground(lab: np.ndarray) -> np.ndarray:
    """Tell which pixels differ from the ground: a smooth surface of colour that starts at the borders."""
    step = 8
    sample = lab[::step, ::step]
    y, x = (
        one.ravel() for one in np.meshgrid(*(np.linspace(-1, 1, n) for n in sample.shape[:2]), indexing="ij")
    )
    terms, colours = np.column_stack([x * 0 + 1, x, y, x * x, x * y, y * y]), sample.reshape(-1, 3)
    at_border = np.maximum(np.abs(x), np.abs(y)) > 0.93
    usual = np.median(colours[at_border], axis=0)
    is_ground = at_border & (np.linalg.norm(colours - usual, axis=1) < 15)
    for _ in range(4):
        known = terms[is_ground]
        fit = np.linalg.solve(known.T @ known + np.eye(6), known.T @ (colours[is_ground] - usual))
        distance = np.linalg.norm(colours - usual - terms @ fit, axis=1)
        reach = max(5.0, 4 * float(np.median(distance[at_border])))
        is_ground = distance < reach
    ground = cv2.resize((usual + terms @ fit).reshape(sample.shape).astype(np.float32), lab.shape[1::-1])
    return np.asarray(np.linalg.norm(lab - ground, axis=2) > reach)


def _surfaces(scene: _Scene) -> list[Surface]:
    """Measure the broad stretches of grain. Tinted ones are kept apart from others that they touch."""
    lab, grain, apart, _ = scene
    warm, found = _is_warm(cv2.blur(lab, (7, 7))), []
    is_rough = grain > max(LEAST_GRAIN, 0.4 * np.percentile(grain[apart], 70))
    for part in (apart & warm & (grain > LEAST_GRAIN), apart & ~warm & is_rough):
        closed = masks.shrink(masks.grow(part.view(np.uint8), 2), 2)
        for ring in masks.outer_contours(_opened(closed, 6))[:20]:
            mask = masks.filled(part.shape, [ring])
            inside = np.flatnonzero(mask)[::7]
            colour, usual = np.median(lab.reshape(-1, 3)[inside], axis=0), np.median(grain.ravel()[inside])
            found.append(Surface(mask, cv2.countNonZero(mask), colour, float(usual), _is_made(ring, scene)))
    return found


def _is_made(ring_px: np.ndarray, scene: _Scene) -> bool:
    """Tell whether what lies within a contour is square, or mostly print."""
    return is_square(ring_px) or bool(
        scene.stark[masks.filled(scene.stark.shape, [ring_px]) > 0].mean() > 0.5
    )


def _belongs_with(other: Surface, main: Surface) -> bool:
    """Tell whether a surface is more of the main one's bone, or another piece."""
    if other is main:
        return True
    alike = other.is_tinted == main.is_tinted and 0.4 < other.grain / max(main.grain, LEAST_GRAIN) < 2.5
    return alike and not other.is_made


def _unlike(lab: np.ndarray, main: Surface) -> np.ndarray:
    """Tell which pixels are much darker or lighter than the bone, or of another colour."""
    lightness, tint = main.colour[0], main.colour[1:]
    other_tint = np.linalg.norm(lab[..., 1:] - tint, axis=2) > max(8, 0.6 * float(np.hypot(*tint)))
    other_lightness = np.abs(lab[..., 0] - lightness) > (0.35 if main.is_tinted else 0.2) * lightness
    return np.asarray(other_tint | other_lightness)


def _flood(colour: np.ndarray, cores: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """Grow the cores and the ground towards each other, until they meet at the sharpest edge between."""
    markers = cv2.copyMakeBorder((cores + 2 * ground).astype(np.int32), 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    cv2.watershed(cv2.copyMakeBorder(colour, 1, 1, 1, 1, cv2.BORDER_REPLICATE), markers)
    return masks.fill_holes((markers[1:-1, 1:-1] == 1).view(np.uint8))


def _opened(mask: np.ndarray, radius_px: float) -> np.ndarray:
    return masks.grow(masks.shrink(mask, radius_px), radius_px)


def _near(mask: np.ndarray, radius_px: float) -> np.ndarray:
    return masks.grow(mask.view(np.uint8), radius_px).view(bool)
