"""Pack pictures on pages in the order of their numbers, with each fragment's pictures together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from estampage.exchange.documents import LARGEST_PAGE_MM, PAGE, Size

SIDE_MARGIN_MM, TOP_MARGIN_MM, FOOT_MARGIN_MM = 13, 20, 29
GAP_MM = 5.0
"""The least room between two fragments. A fragment's own pictures stand closer."""
OWN_GAP_MM = 1.0
WIDEST_GAP_MM = 22.0
BLOCKS_AHEAD = 10
"""So many blocks are looked at in choosing the height of a row."""
PAGES = (PAGE, Size(297, 420), Size(420, 297), Size(LARGEST_PAGE_MM, LARGEST_PAGE_MM))


@dataclass(frozen=True, eq=False)
class Cell:
    """A picture with its caption. Cells side by side have their pictures' lower edges in line."""

    size: Size
    caption_mm: float
    """How much of its height is the caption's."""


class Place(NamedTuple):
    cell: Cell
    left_mm: float
    top_mm: float


class PackedPage(NamedTuple):
    size: Size
    places: list[Place]
    """In the order in which the cells were given."""


@dataclass(frozen=True)
class _Block:
    """Cells that are placed as one."""

    places: list[Place]
    size: Size
    caption_mm: float

    def at(self, left_mm: float, top_mm: float) -> list[Place]:
        return [Place(cell, left + left_mm, top + top_mm) for cell, left, top in self.places]


def room_on(page: Size) -> Size:
    """Return the size of the part of a page that pictures may fill."""
    return Size(page.width_mm - 2 * SIDE_MARGIN_MM, page.height_mm - TOP_MARGIN_MM - FOOT_MARGIN_MM)


def pack(fragments: Sequence[Sequence[Sequence[Cell]]]) -> list[PackedPage]:
    """Lay out fragments, each given as the cells of each of its sides. No cell may exceed the largest page.

    A fragment with a picture too large for A4 gets larger pages, which follow the page that is being filled.
    """
    usual: list[_Block] = []
    pages: list[PackedPage] = []
    for sides in fragments:
        cells = [cell for side in sides for cell in side]
        page = next(page for page in PAGES if all(_fits(cell.size, room_on(page)) for cell in cells))
        blocks = _blocks(sides, room_on(page))
        if page == PAGE:
            usual += blocks
        else:
            pages += map(_trimmed, _fill_pages(blocks, page))
    order = {cell: number for number, cell in enumerate(c for one in fragments for side in one for c in side)}
    pages += _fill_pages(usual, PAGE)
    for packed in pages:
        packed.places.sort(key=lambda place: order[place.cell])
    return sorted(pages, key=lambda packed: order[packed.places[0].cell])


def _fits(size: Size, room: Size) -> bool:
    return size.width_mm <= room.width_mm + 1e-6 and size.height_mm <= room.height_mm + 1e-6


def _blocks(sides: Sequence[Sequence[Cell]], room: Size) -> list[_Block]:
    """Arrange a fragment's cells as one block, or else part it by kind of picture, by side, or wholly."""
    own = [[_Block([Place(cell, 0, 0)], cell.size, cell.caption_mm) for cell in side] for side in sides]
    every = [block for side in own for block in side]
    by_kind = [[side[kind] for side in own if kind < len(side)] for kind in range(max(map(len, own)))]

    def joined(blocks: Sequence[_Block]) -> _Block:
        return row if _fits((row := _beside(blocks)).size, room) else _below(blocks)

    choices = (
        [_beside(every)],
        [_below([_beside(side) for side in own])],
        [_below([_beside(kind) for kind in by_kind])],
        [_below(every)],
        [joined(kind) for kind in by_kind],
        [joined(side) for side in own],
        every,
    )
    return next(blocks for blocks in choices if all(_fits(block.size, room) for block in blocks))


def _beside(blocks: Sequence[_Block], gap_mm: float = OWN_GAP_MM) -> _Block:
    above_mm = max(block.size.height_mm - block.caption_mm for block in blocks)
    caption_mm = max(block.caption_mm for block in blocks)
    lefts = list(accumulate((block.size.width_mm + gap_mm for block in blocks), initial=0.0))
    places = [
        place
        for block, left in zip(blocks, lefts, strict=False)
        for place in block.at(left, above_mm - block.size.height_mm + block.caption_mm)
    ]
    return _Block(places, Size(lefts[-1] - gap_mm, above_mm + caption_mm), caption_mm)


def _below(blocks: Sequence[_Block], gap_mm: float = OWN_GAP_MM) -> _Block:
    width_mm = max(block.size.width_mm for block in blocks)
    tops = list(accumulate((block.size.height_mm + gap_mm for block in blocks), initial=0.0))
    places = [
        place
        for block, top in zip(blocks, tops, strict=False)
        for place in block.at((width_mm - block.size.width_mm) / 2, top)
    ]
    return _Block(places, Size(width_mm, tops[-1] - gap_mm), blocks[-1].caption_mm)


def _fill_pages(blocks: Sequence[_Block], page: Size) -> Iterator[PackedPage]:
    """Fill pages with rows, each as dense as it can be made, and spread the rows over the page."""
    room, start = room_on(page), 0
    while start < len(blocks):
        rows: list[_Block] = []
        left_mm = room.height_mm
        while start < len(blocks) and (row := _densest_row(blocks, start, Size(room.width_mm, left_mm))):
            rows.append(row[0])
            start, left_mm = start + row[1], left_mm - row[0].size.height_mm - GAP_MM
        whole = _below(rows, _spread_gap([row.size.height_mm for row in rows], room.height_mm))
        spare_mm = room.height_mm - whole.size.height_mm
        is_last_of_many = start == len(blocks) and len(blocks) > 1
        top_mm = TOP_MARGIN_MM + (min(spare_mm / 2, GAP_MM) if is_last_of_many else spare_mm / 2)
        yield PackedPage(page, whole.at((page.width_mm - whole.size.width_mm) / 2, top_mm))


def _spread_gap(lengths_mm: Sequence[float], room_mm: float) -> float:
    """Return the gap that spreads things evenly over some room, leaving half a gap at either end."""
    return min(max((room_mm - sum(lengths_mm)) / len(lengths_mm), GAP_MM), WIDEST_GAP_MM)


def _densest_row(blocks: Sequence[_Block], start: int, room: Size) -> tuple[_Block, int] | None:
    """Make a row of the blocks from `start`, and count those in it. None if the first does not fit."""
    ahead = [block.size.height_mm for block in blocks[start : start + BLOCKS_AHEAD]]
    stacks = list(accumulate(ahead[:3], lambda above, height: above + GAP_MM + height))
    best, best_density = None, 0.0
    for height_mm in sorted(one for one in {*ahead, *stacks} if ahead[0] <= one <= room.height_mm + 1e-6):
        stacked = _stacks(blocks, start, Size(room.width_mm, height_mm))
        columns = [_below(stack, GAP_MM) for stack in stacked]
        row = _beside(columns, _spread_gap([column.size.width_mm for column in columns], room.width_mm))
        area = sum(
            (one.size.width_mm + GAP_MM) * (one.size.height_mm + GAP_MM) for own in stacked for one in own
        )
        density = area / (row.size.height_mm + GAP_MM)
        # Stacks are harder to read than a plain row, so they must gain something.
        if density > 1.03 * best_density and _fits(row.size, room):
            best, best_density = (row, sum(map(len, stacked))), density
    return best or ((blocks[start], 1) if _fits(blocks[start].size, room) else None)


def _stacks(blocks: Sequence[_Block], start: int, room: Size) -> list[list[_Block]]:
    """Take blocks in order while they fit, each under the one before it or else in a new stack."""

    def fit(stacks: list[list[_Block]]) -> bool:
        width_mm = sum(max(one.size.width_mm for one in stack) + GAP_MM for stack in stacks) - GAP_MM
        return _fits(Size(width_mm, sum(one.size.height_mm + GAP_MM for one in stacks[-1]) - GAP_MM), room)

    stacks = [[blocks[start]]]
    for block in (blocks[number] for number in range(start + 1, len(blocks))):
        if not (
            longer := next(filter(fit, ([*stacks[:-1], [*stacks[-1], block]], [*stacks, [block]])), None)
        ):
            break
        stacks = longer
    return stacks


def _trimmed(page: PackedPage) -> PackedPage:
    """Cut a page that is larger than A3 down to what it holds."""
    if page.size != PAGES[-1]:
        return page
    left_mm = min(place.left_mm for place in page.places) - SIDE_MARGIN_MM
    top_mm = min(place.top_mm for place in page.places) - TOP_MARGIN_MM
    foot_mm = max(place.top_mm + place.cell.size.height_mm for place in page.places) + FOOT_MARGIN_MM
    size = Size(max(page.size.width_mm - 2 * left_mm, PAGE.width_mm), foot_mm - top_mm)
    left_mm = (page.size.width_mm - size.width_mm) / 2
    return PackedPage(size, [Place(cell, left - left_mm, top - top_mm) for cell, left, top in page.places])
