"""The baseline for duplicates: SIFT, the ratio test, and the inliers of a similarity found by RANSAC."""

import cv2
import numpy as np

from estampage.parallel import in_blocks, map_blocks

LONGEST_PX, FEATURES, RATIO = 800, 500, 0.8


def describe(grey: np.ndarray):
    zoom = min(1.0, LONGEST_PX / max(grey.shape))
    small = cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    points, descriptors = cv2.SIFT_create(FEATURES).detectAndCompute(small, None)
    return np.array([point.pt for point in points], np.float32), descriptors


def inliers(a, b) -> int:
    if min(len(a[0]), len(b[0])) < 3:
        return 0
    nearest = cv2.BFMatcher().knnMatch(a[1], b[1], k=2)
    # One point of b may be the match of only one of a, or a map that shrinks a to a dot would win.
    matches = {
        best.trainIdx: best.queryIdx for best, next_ in nearest if best.distance < RATIO * next_.distance
    }
    if len(matches) < 3:
        return 0
    _, fitting = cv2.estimateAffinePartial2D(
        a[0][list(matches.values())], b[0][list(matches)], ransacReprojThreshold=5
    )
    return 0 if fitting is None else int(fitting.sum())


def inliers_of(pairs) -> list[int]:
    blocks = map_blocks(lambda block: [inliers(*pair) for pair in block], in_blocks(pairs, 50))
    return [count for block in blocks for count in block]
