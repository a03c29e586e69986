"""A drawing of the usual plastron: its outline, sutures, grooves and plates.

Points are (x, y) in lengths of the shell: x from the midline to the right, y from the head to the tail, as
a rubbing of the obverse shows them. The lines follow the mean of a hundred plates of 丙編.
"""

import cv2
import numpy as np

HALF_WIDTH = 0.375

_RIM = [
    *[(0, 0.005), (0.07, 0), (0.13, 0.05), (0.18, 0.135), (0.205, 0.19), (0.22, 0.255), (0.28, 0.245)],
    *[(0.355, 0.255), (0.37, 0.42), (0.355, 0.62), (0.28, 0.64), (0.22, 0.66), (0.21, 0.79), (0.18, 0.85)],
    *[(0.14, 0.895), (0.11, 0.96), (0.065, 1), (0.03, 0.955), (0, 0.94)],
]
_MIDDLE_PLATE = [(0, 0.115), (0.04, 0.135), (0.08, 0.18), (0.06, 0.225), (0, 0.25)]
_BRIDGE_SUTURE = [_RIM[6], (0.29, 0.35), (0.285, 0.467), _RIM[10]]
_WAIST, _TAIL = (0, 0.467), (0, 0.755)

# The right halves. `whole` and `both_sides` give the rest.
RIGHT_PLATES = {
    "epiplastron": [*_RIM[:4], *_MIDDLE_PLATE[2::-1]],
    "hyoplastron": [*_RIM[3:6], *_BRIDGE_SUTURE[:3], _WAIST, *_MIDDLE_PLATE[:1:-1]],
    "hypoplastron": [_WAIST, _BRIDGE_SUTURE[2], *_RIM[10:13], _TAIL],
    "xiphiplastron": [_TAIL, *_RIM[12:]],
    "bridge": [*_RIM[6:11], *_BRIDGE_SUTURE[2:0:-1]],
}
_SUTURES = [
    *(_MIDDLE_PLATE, [_MIDDLE_PLATE[2], _RIM[3]], [_WAIST, _BRIDGE_SUTURE[2]]),
    *([_TAIL, _RIM[12]], _BRIDGE_SUTURE, [_RIM[0], _RIM[-1]]),
]
_GROOVES = [
    [(0, 0.125), (0.1, 0.03)],
    [(0, 0.18), (0.08, 0.18), (0.18, 0.14)],
    [(0, 0.38), (0.18, 0.375), (0.28, 0.43)],
    [(0, 0.665), (0.1, 0.655), (0.22, 0.62)],
    [(0, 0.845), (0.07, 0.86), (0.14, 0.895)],
    [_RIM[0], _RIM[-1]],
]


def _mirrored(line: np.ndarray) -> np.ndarray:
    return line * [-1, 1]


def _whole(half: list[tuple[float, float]]) -> np.ndarray:
    """Close a line that starts and ends on the midline with its mirror image."""
    return np.vstack([half, _mirrored(np.array(half))[-2:0:-1]])


def _both_sides(lines: list[list[tuple[float, float]]]) -> list[np.ndarray]:
    return [side for line in map(np.array, lines) for side in (line, _mirrored(line))]


OUTLINE = _whole(_RIM)
SUTURES, GROOVES = _both_sides(_SUTURES), _both_sides(_GROOVES)
PLATES = {
    "entoplastron": _whole(_MIDDLE_PLATE),
    **{f"right {name}": np.array(ring) for name, ring in RIGHT_PLATES.items()},
    **{f"left {name}": _mirrored(np.array(ring)) for name, ring in RIGHT_PLATES.items()},
}
"""The ring of each of the nine plates and the two bridges. Left and right are the viewer's."""


def to_pixels(points: np.ndarray, px_per_length: float, margin_px: int = 0) -> np.ndarray:
    """Convert points to the pixels of a picture that holds the shell and a margin."""
    return np.asarray((points + np.array([HALF_WIDTH, 0])) * px_per_length + margin_px - 0.5)


def draw(
    lines: list[np.ndarray], px_per_length: int, *, filled: bool = False, margin_px: int = 0
) -> np.ndarray:
    """Draw lines or filled rings as a float picture of the shell, from 0 to 1."""
    picture = np.zeros(
        np.array([px_per_length, round(2 * HALF_WIDTH * px_per_length)]) + 2 * margin_px, np.uint8
    )
    points = [(16 * to_pixels(line, px_per_length, margin_px)).round().astype(np.int32) for line in lines]
    if filled:
        cv2.fillPoly(picture, points, 255, shift=4)
    else:
        cv2.polylines(picture, points, False, 255, 1, cv2.LINE_AA, 4)
    return picture.astype(np.float32) / 255
