"""Real rubbings with their signs wiped off, to carve simulated signs on."""

from dataclasses import dataclass

import cv2
import numpy as np

PATCH_PX = 88


@dataclass(frozen=True)
class Ground:
    """A rubbing toned so that ink is 0 and paper 1."""

    original: np.ndarray
    wiped: np.ndarray
    bone: np.ndarray
    marks: np.ndarray


def disc(diameter: int) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (diameter, diameter))


def wipe(grey: np.ndarray, rng: np.random.Generator) -> Ground | None:
    """Cover every long light mark with ink from elsewhere on the bone. Expects about 150 dpi.

    Specks, grain and the bone's edge stay. Gives None where too little plain ink is left.
    """
    level, dark = cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    bone = cv2.morphologyEx(cv2.morphologyEx(dark, cv2.MORPH_CLOSE, disc(9)), cv2.MORPH_OPEN, disc(21)) > 0
    if bone.sum() < 3000 or bone.all():
        return None
    ink, paper = np.percentile(grey[bone], 30), np.median(grey[grey > level])
    toned = ((grey - ink) / (paper - ink)).astype(np.float32)
    relief = cv2.morphologyEx(cv2.GaussianBlur(toned, (0, 0), 0.8), cv2.MORPH_TOPHAT, disc(11))
    light = (relief > max(0.11, 2.6 * float(np.median(relief[bone])))) & bone
    _, parts, stats, _ = cv2.connectedComponentsWithStats(light.view(np.uint8))
    long = np.hypot(stats[:, cv2.CC_STAT_WIDTH], stats[:, cv2.CC_STAT_HEIGHT]) > 11
    long[0] = False
    marks = (cv2.dilate(long[parts].view(np.uint8), disc(5)) > 0) & bone
    plain = (cv2.erode(bone.view(np.uint8), disc(5)) > 0) & ~marks
    if plain.sum() < 0.2 * bone.sum():
        return None
    wiped, left = toned.copy(), marks.copy()
    for shift in rng.integers(-30, 31, (40, 2)):
        filled = left & np.roll(plain, shift, (0, 1))
        wiped[filled] = np.roll(toned, shift, (0, 1))[filled]
        left &= ~filled
    wiped[left] = 0
    return Ground(toned, wiped, bone, marks)


def patches(grounds: list[Ground], count: int, rng: np.random.Generator) -> np.ndarray:
    """Squares of wiped bone, as float16. About one in five shows the bone's edge."""
    found: list[np.ndarray] = []
    while len(found) < count:
        ground = grounds[rng.integers(len(grounds))]
        side = min(int(rng.integers(30, 90)), *ground.bone.shape)
        least = 0.97 if rng.random() < 0.8 else 0.65
        for _ in range(30):
            y, x = (rng.integers(extent - side + 1) for extent in ground.bone.shape)
            window = np.s_[y : y + side, x : x + side]
            if ground.bone[window].mean() >= least:
                found.append(cv2.resize(ground.wiped[window], (PATCH_PX, PATCH_PX)))
                break
    return np.array(found, np.float16)
