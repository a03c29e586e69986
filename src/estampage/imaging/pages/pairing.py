"""Which caption is whose. Rings and boxes are in the page's millimetres."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from estampage.imaging.pages.captions import Caption

REACH_MM = 60.0
"""The cost past which a caption is nobody's."""
LONE_REACH_MM = 200.0
"""The same for a piece that has the page to itself."""
SMALLEST_PAGE_MM = 180.0
NEAR_MM = 30.0
WRONG_SIDE_MM = 20.0
CLEAR_LEAD_MM = 5.0
"""By how much the best pairing must beat any that gives a piece another caption."""


class Pair(NamedTuple):
    caption: Caption
    ambiguous: bool


def with_further_lines(captions: Sequence[Caption]) -> list[Caption]:
    """Fold into each numbered caption the lines that continue it, such as a museum's number beneath."""
    heads: list[Caption] = []
    others: list[Caption] = []
    for caption in sorted(captions, key=lambda caption: caption.box_mm[1]):
        beneath = not caption.typed and any(
            _gap(head.box_mm, caption.box_mm, across=False) < 0.9 for head in heads if _is_firm(head)
        )
        (heads if caption.number and not beneath else others).append(caption)
    blocks, loose = [[head] for head in heads], list[Caption]()
    for caption in others:
        gaps = [min(_gap(one.box_mm, caption.box_mm, across=True) for one in block) for block in blocks]
        (blocks[int(np.argmin(gaps))] if gaps and min(gaps) < 2.5 else loose).append(caption)
    return [_folded(*block) for block in blocks] + [replace(one, number=None) for one in loose]


def _is_firm(caption: Caption) -> bool:
    return bool(caption.number and caption.number.sureness > 0.7)


def _gap(head: np.ndarray, line: np.ndarray, *, across: bool) -> float:
    """In heights of `head`, how far beneath it a line stands or, with `across`, to its right."""
    apart_x, apart_y = np.maximum(line[:2] - head[2:], head[:2] - line[2:]) / max(head[3] - head[1], 1.5)
    if apart_y < -0.3:
        return float(apart_x / 4) if across and line[0] > head[0] and line[2] - line[0] > 15 else np.inf
    return float(apart_y) if apart_x < 0 and line[1] > head[1] else np.inf


def _folded(head: Caption, *rest: Caption) -> Caption:
    assert head.number
    texts = [one.text for one in rest if any(character.isdigit() for character in one.text)]
    return replace(head, number=replace(head.number, further=(*head.number.further, *texts)))


def costs(rings: Sequence[np.ndarray], captions: Sequence[Caption], *, below: bool = True) -> np.ndarray:
    """(rings, captions): about how far, in mm, each caption is from where a piece's own would stand."""
    centres = np.reshape([one.box_mm for one in captions], (-1, 2, 2)).mean(axis=1) * [1, 1 if below else -1]
    table = np.zeros((len(rings), len(captions)))
    for row, ring in zip(table, rings, strict=True):
        ring = ring[:: 1 + len(ring) // 200] * [1, 1 if below else -1]
        start, end = ring.min(axis=0), ring.max(axis=0)
        across, down = (centres - (start + end) / 2).T
        row += np.linalg.norm(ring[:, None] - centres, axis=2).min(axis=0)
        half_width = (end[0] - start[0]) / 2
        row += np.abs(across) * min(0.4, 12 / max(half_width, 1)) + (np.abs(across) - half_width).clip(0)
        row += (0.4 * (end[1] - centres[:, 1])).clip(0, 8) + WRONG_SIDE_MM * (down < 0)
    return table


def stand_below(rings: Sequence[np.ndarray], captions: Sequence[Caption]) -> bool:
    """Whether this page prints captions below their pieces. It does, unless more pieces have one above."""

    def count(below: bool) -> int:
        table = costs(rings, captions, below=below)
        sign = 1 if below else -1
        return sum(
            sign * (captions[one].box_mm[1] - rings[piece][:, 1].mean()) > 0
            and table[piece, one] < 1.5 * NEAR_MM
            for piece, one in _cheapest(table)[0].items()
        )

    return count(below=True) >= count(below=False)


def may_be_folio(caption: Caption, page_mm: np.ndarray) -> bool:
    """Whether it looks like the page's own number: short, at the head or foot, in the middle or a corner."""
    number = caption.number
    if not number or number.signs or len(caption.text) > 4 or page_mm[1] < SMALLEST_PAGE_MM:
        return False
    across, down = np.abs(caption.box_mm.reshape(2, 2).mean(axis=0) / page_mm - 0.5)
    return bool(not number.further and len(number.digits) < 4 and down > 0.43 and not 0.04 < across < 0.36)


def pair_up(
    rings: Sequence[np.ndarray], captions: Sequence[Caption], page_mm: np.ndarray, *, below: bool
) -> dict[int, Pair]:
    """Give pieces, by their numbers, the captions that make the costs least in all."""
    table, reach_mm = costs(rings, captions, below=below), REACH_MM if len(rings) > 1 else LONE_REACH_MM
    folios = [may_be_folio(caption, page_mm) for caption in captions]
    for column, caption, folio in zip(table.T, captions, folios, strict=True):
        in_margin = (caption.box_mm[2:] < 0.08 * page_mm).any() or (caption.box_mm[:2] > 0.92 * page_mm).any()
        column[(column > NEAR_MM + 5) & (in_margin or folio) & (page_mm[1] > SMALLEST_PAGE_MM)] = np.inf
        column += NEAR_MM * folio
    chosen, total = _cheapest(table, reach_mm)
    pairs = {}
    for piece, one in chosen.items():
        without = table.copy()
        without[piece, one] = np.inf
        rival_total = _cheapest(without, reach_mm)[1]
        pairs[piece] = Pair(captions[one], folios[one] or rival_total < total + CLEAR_LEAD_MM)
    return pairs


def _cheapest(table: np.ndarray, reach_mm: float = REACH_MM) -> tuple[dict[int, int], float]:
    """Pair rows with columns, within reach. Returns each row's column, and the least cost of all pairs."""
    from lap import lapjv

    if not table.size:
        return {}, 0.0
    total, ones, _ = lapjv(table.clip(max=reach_mm), extend_cost=True)
    return {
        piece: one for piece, one in enumerate(ones.tolist()) if one >= 0 and table[piece, one] < reach_mm
    }, total
