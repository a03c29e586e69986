from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from estampage.exchange.documents import LARGEST_PAGE_MM, PAGE, Size
from estampage.exchange.packing import FOOT_MARGIN_MM, SIDE_MARGIN_MM, TOP_MARGIN_MM, Cell, pack

lengths = st.one_of(st.integers(12, 80), st.integers(12, 500))
sides = st.tuples(lengths, lengths, st.integers(1, 3))


def cells(width, height, count):
    return [Cell(Size(width, height), 4) for _ in range(count)]


@given(st.lists(st.lists(sides, min_size=1, max_size=3), max_size=12))
def test_every_picture_is_placed_once_within_the_margins_and_clear_of_the_others(sizes):
    fragments = [[cells(*side) for side in own] for own in sizes]
    pages = pack(fragments)
    placed = [id(place.cell) for page in pages for place in page.places]
    assert sorted(placed) == sorted(id(cell) for own in fragments for side in own for cell in side)
    for (width, height), places in pages:
        assert max(width, height) <= LARGEST_PAGE_MM + 0.01
        boxes = [(x, y, x + cell.size.width_mm, y + cell.size.height_mm) for cell, x, y in places]
        for x1, y1, x2, y2 in boxes:
            assert min(x1, width - x2) > SIDE_MARGIN_MM - 0.01
            assert y1 > TOP_MARGIN_MM - 0.01 and height - y2 > FOOT_MARGIN_MM - 0.01
        for a, b in combinations(boxes, 2):
            assert min(a[2], b[2]) <= max(a[0], b[0]) or min(a[3], b[3]) <= max(a[1], b[1])


def test_sides_share_a_page_and_numbers_keep_their_order():
    fragments = [
        [cells(20 + number * 7 % 50, 25 + number * 13 % 60, 2) for _ in "正反"] for number in range(40)
    ]
    pages = pack(fragments)
    page_of = {place.cell: number for number, page in enumerate(pages) for place in page.places}
    own_pages = [{page_of[cell] for side in own for cell in side} for own in fragments]
    assert all(len(own) == 1 for own in own_pages)
    assert own_pages == sorted(own_pages, key=min)


def test_a_large_piece_gets_a_large_page_and_leaves_no_gap_among_the_small():
    pages = pack([[cells(30, 30, 2)], [cells(200, 300, 1)], [cells(30, 30, 2)]])
    assert [(page.size, len(page.places)) for page in pages] == [(PAGE, 4), ((297, 420), 1)]
