"""Put the boxes of a page in reading order."""

from typing import Literal

import numpy as np

Order = Literal["right-to-left", "left-to-right", "paired"]
"""How columns follow each other. Maya texts take them in pairs, from the left, a row of two at a time."""


def _columns(boxes: np.ndarray) -> list[list[int]]:
    """Chain each sign to the one below it, the plainest links first, so that columns may lean and bend."""
    from scipy.spatial import KDTree

    middles, sizes = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]
    usual = float(np.median(sizes.max(axis=1)))
    pairs = KDTree(middles / (1, 3.5)).query_pairs(usual, output_type="ndarray")
    a, b = pairs.T
    dx, dy = np.abs(middles[a] - middles[b]).T
    # A small sign under a wide one may stand well to one side.
    aligned = dx < np.maximum(np.maximum(sizes[a, 0], sizes[b, 0]) / 2, 0.3 * usual)
    column = {index: [index] for index in range(len(boxes))}
    for first, second in pairs[aligned][np.argsort((dy + 2 * dx)[aligned], kind="stable")]:
        one, other = column[first], column[second]
        if one is not other and not _abreast(boxes[one], boxes[other], usual):
            one += other
            column.update(dict.fromkeys(other, one))
    return list({id(members): members for members in column.values()}.values())


def _abreast(one: np.ndarray, other: np.ndarray, usual: float) -> bool:
    """Whether two chains run side by side, too far apart to share a column."""
    a, b = one[:, None], other[None]
    shared = np.minimum(a[..., 3], b[..., 3]) - np.maximum(a[..., 1], b[..., 1])
    width = np.maximum(a[..., 2], b[..., 2]) - np.minimum(a[..., 0], b[..., 0])
    return bool(((shared > 0.3 * usual) & (width > 1.5 * usual)).any())


def _rows(boxes: np.ndarray, members: list[int], rightwards: bool) -> list[int]:
    """Top to bottom, and across where signs stand level."""
    rows: list[list[int]] = []
    for index in sorted(members, key=lambda i: boxes[i, 1] + boxes[i, 3]):
        _, top, _, bottom = boxes[index]
        level = rows and boxes[rows[-1][0], 3] - top > 0.6 * min(
            bottom - top, np.ptp(boxes[rows[-1][0], 1::2])
        )
        if level:
            rows[-1].append(index)
        else:
            rows.append([index])
    return [i for row in rows for i in sorted(row, key=lambda i: boxes[i, 0], reverse=not rightwards)]


def reading_order(boxes: np.ndarray, order: Order = "right-to-left") -> list[list[int]]:
    """The indices of (n, 4) boxes, as one list for each column or pair of columns."""
    if not len(boxes):
        return []
    rightwards = order != "right-to-left"
    columns = sorted(
        _columns(boxes), key=lambda members: boxes[members][:, ::2].mean(), reverse=not rightwards
    )
    if order == "paired":
        columns = [[i for members in columns[n : n + 2] for i in members] for n in range(0, len(columns), 2)]
    return [_rows(boxes, members, rightwards) for members in columns]
