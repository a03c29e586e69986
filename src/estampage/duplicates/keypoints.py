"""Places that can be found again in another print, and the patches around them."""

import cv2
import numpy as np

from estampage.duplicates.tracing import Tracing

FINEST_PX = 2.8
AREA_PER_POINT_PX = 110
POINTS = (200, 2400)
RINGS, RAYS = 12, 32
RADII = (0.7 * 2 ** (np.arange(RINGS) / 3)).astype(np.float32)
"""Of a patch's rings, in units of its point's scale."""


def find_keypoints(tracing: Tracing) -> np.ndarray:
    """(n, 3) x, y and scale: knots of strokes, spaces between them, and bays and capes of the edge.

    They are the peaks of the Hessian's determinant, at each half octave on its own. Peaks across
    scale would be fewer, but they shift when the pen or the ink changes.
    """
    size, pad = tracing.size_px, 16
    image = np.pad(tracing.strokes / np.float32(255) - np.float32(0.3) * tracing.bone, pad)
    bone = np.pad(tracing.bone, pad).astype(np.float32)
    image, bone, step = cv2.pyrDown(image), cv2.pyrDown(bone), 2
    # The whole bone is a point too, so that even a blank one has a description.
    moments = cv2.moments(tracing.bone)
    middle = moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
    found, blurred = [np.array([[*middle, size / 6, np.inf]])], 0.6
    while step * FINEST_PX / 2 < size / 7:
        near_bone = cv2.GaussianBlur(bone, (0, 0), 1.7) > 0.15
        for sigma in (FINEST_PX / 2, FINEST_PX / 2**0.5):
            image = cv2.GaussianBlur(image, (0, 0), np.sqrt(sigma**2 - blurred**2))
            x, y, strength = _peaks(image, near_bone, sigma)
            scale = np.full(len(x), sigma * step)
            found.append(np.column_stack([x * step - pad, y * step - pad, scale, strength * scale]))
            blurred = sigma
        image, bone, step, blurred = image[::2, ::2], cv2.pyrDown(bone), step * 2, blurred / 2
    points = np.concatenate(found)
    wanted = int(np.clip(size**2 / AREA_PER_POINT_PX, *POINTS))
    return points[np.argsort(-points[:, 3], kind="stable")[:wanted], :3].astype(np.float32)


def _peaks(image: np.ndarray, allowed: np.ndarray, sigma: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    xx, yy = (cv2.Sobel(image, -1, dx, 2 - dx, ksize=1) for dx in (2, 0))
    response = (xx * yy - cv2.Sobel(image, -1, 1, 1, scale=0.25) ** 2) * sigma**4
    peak = (response >= cv2.dilate(response, None)) & (response > 1e-4 / sigma**2) & allowed
    y, x = (index + 1 for index in np.nonzero(peak[1:-1, 1:-1]))
    top = response[y, x]

    def offset(before: np.ndarray, after: np.ndarray) -> np.ndarray:
        return (after - before) / (2 * (2 * top - before - after) + 1e-12)

    return (
        x + offset(response[y, x - 1], response[y, x + 1]),
        y + offset(response[y - 1, x], response[y + 1, x]),
        top,
    )


def polar_patches(tracing: Tracing, points: np.ndarray) -> np.ndarray:
    """uint8 (n, RAYS, RINGS, 2): strokes and bone along rays that go round clockwise from the right.

    A turn of the scan rolls the rays, a mirror reverses them, and a change of scale shifts the rings.
    """
    levels = [np.dstack([tracing.strokes, tracing.bone * 255])]
    levels[0] = cv2.GaussianBlur(levels[0], (0, 0), 0.6)
    for _ in range(7):
        levels.append(cv2.pyrDown(levels[-1], borderType=cv2.BORDER_REPLICATE))
    # All levels stand in one picture, with blank borders, so that one call samples every ring.
    heights, widths = np.array([level.shape[:2] for level in levels], np.float32).T
    tops = np.cumsum(heights + 1) - heights
    atlas = np.zeros((int(tops[-1] + heights[-1]) + 1, int(widths[0]) + 1, 2), np.uint8)
    for top, level in zip(tops.astype(int), levels, strict=True):
        atlas[top : top + len(level), : level.shape[1]] = level

    radii = RADII[:, None] * points[:, 2]
    level = np.clip(np.round(np.log2(0.2 * radii)), 0, len(levels) - 1).astype(int)
    shrink = (0.5**level).astype(np.float32)
    angles = np.arange(RAYS, dtype=np.float32)[:, None, None] * np.float32(2 * np.pi / RAYS)
    x = ((points[:, 0] + radii * np.cos(angles)) * shrink).clip(-1, widths[level])
    y = ((points[:, 1] + radii * np.sin(angles)) * shrink).clip(-1, heights[level]) + tops[level]
    sampled = cv2.remap(atlas, x.reshape(-1, len(points)), y.reshape(-1, len(points)), cv2.INTER_LINEAR)
    return cv2.transpose(sampled).reshape(-1, RAYS, RINGS, 2)
