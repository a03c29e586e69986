"""Bring any picture of one sign to a common frame: trimmed, light on dark, square."""

import cv2
import numpy as np

from estampage.imaging.levels import border

FRAME_PX = 48
LARGEST_PX = 192
FLAT = 0.12  # of the picture's contrast: a margin that varies less holds nothing
MARGIN = 0.06
LOOSENESS = 0.11
LEAST_CONTRAST = 8


def is_blank(grey: np.ndarray) -> bool:
    """Whether the picture is too small or too even to show a sign."""
    return min(grey.shape) < 2 or int(grey.max()) - int(grey.min()) < LEAST_CONTRAST


def is_drawing(grey: np.ndarray) -> bool:
    """Whether the picture is ink on even paper: most of it has its darkest or its lightest tone."""
    darkest, lightest = int(grey.min()), int(grey.max())
    near = 0.05 * (lightest - darkest)
    return bool(np.mean((grey <= darkest + near) | (grey >= lightest - near)) > 0.55)


def shrink(grey: np.ndarray, longest_px: int = LARGEST_PX) -> np.ndarray:
    scale = longest_px / max(grey.shape)
    if scale >= 1:
        return grey
    size = [max(2, round(side * scale)) for side in grey.shape[::-1]]
    return cv2.resize(grey, size, interpolation=cv2.INTER_AREA)


def _quantile(values: np.ndarray, share: float) -> float:
    # np.quantile and np.median cost more than all the rest of the framing.
    index = int(share * (values.size - 1))
    return float(np.partition(values.ravel(), index)[index])


def _median(values: np.ndarray) -> float:
    ordered = np.sort(values, axis=None)
    return (float(ordered[len(ordered) // 2]) + float(ordered[(len(ordered) - 1) // 2])) / 2


def trim(grey: np.ndarray) -> np.ndarray:
    """Cut away even margins, of any tone, but for a narrow border."""
    darkest, lightest = cv2.minMaxLoc(grey)[:2]
    marked = np.abs(grey - np.float32(_median(border(grey)))) > FLAT * (lightest - darkest)
    x, y, width, height = cv2.boundingRect(marked.view(np.uint8))
    if not width:
        return grey
    margin = max(1, round(MARGIN * max(width, height)))
    return grey[max(0, y - margin) : y + height + margin, max(0, x - margin) : x + width + margin]


def middle(grey: np.ndarray) -> np.ndarray:
    """The middle of a picture, where a loosely boxed sign is."""
    sign = trim(grey)
    rows, columns = (round(LOOSENESS * side) for side in sign.shape)
    return sign[rows : sign.shape[0] - rows, columns : sign.shape[1] - columns]


def stroke_polarity(image: np.ndarray) -> float:
    """Positive for light strokes on a dark ground, negative for the reverse.

    Thin strokes skew the fine detail, while the edge of a bone does not. Solid shapes have no such
    skew, and are told by how they differ from the ground, which is most of the rim and of the picture.
    """
    detail = image - cv2.blur(image, (11, 11))
    square = detail * detail
    skew = cv2.mean(square * detail)[0] / (cv2.mean(square)[0] ** 1.5 + 1e-6)
    rim, (mean, spread) = border(image), cv2.meanStdDev(image)
    ground = (cv2.mean(rim)[0] + _median(rim) + 1.5 * _median(image)) / 3.5
    return skew + 2.5 * (mean.item() - ground) / (spread.item() + 1e-6)


def frame(grey: np.ndarray, size_px: int = FRAME_PX) -> np.ndarray:
    """A float32 square with the ground near 0 and the strokes positive, in standard deviations.

    A picture and its negative give the same frame. Narrow signs are widened part of the way, since
    scribes squeeze a sign to fit its column.
    """
    sign = shrink(trim(grey)).astype(np.float32)
    longest = max(sign.shape)
    height, width = (2 * max(2, round(size_px / 2 * (side / longest) ** 0.65)) for side in sign.shape)
    sign = cv2.resize(
        sign, (width, height), interpolation=cv2.INTER_AREA if longest > size_px else cv2.INTER_LINEAR
    )
    if stroke_polarity(sign) < 0:
        sign = 255 - sign
    square = np.zeros((size_px, size_px), np.float32)
    top, left = (size_px - height) // 2, (size_px - width) // 2
    spread = cv2.meanStdDev(sign)[1].item()
    square[top : top + height, left : left + width] = (sign - _quantile(sign, 0.3)) / (spread + 2)
    return square
