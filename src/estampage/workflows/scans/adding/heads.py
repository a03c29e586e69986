"""Running heads that name a script group or a period, as the metadata of the pieces under them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from estampage.properties.property import RUNNING_HEAD, read_value
from estampage.properties.values import property_of
from estampage.workflows.scans.adding.numbers import Read


def is_telling(head: str) -> bool:
    """Say whether a running head states a script group or a period. A bare numeral is the page's."""
    names = ["script group", *["period"] * ("期" in head or "period" in head.lower())]
    return any(read_value(prop, head).probabilities for name in names if (prop := property_of(name)))


def with_running_heads(read: Iterable[Read]) -> Iterator[Read]:
    """Give each page's pieces its running head.

    Books print their title on every other page, so such a page takes the heads of those on either side.
    """
    pages = iter(read)
    before, present = None, next(pages, None)
    while present:
        after, (page, drafts) = next(pages, None), present
        beside = [_head(one) for one in (before, after) if one and _are_neighbours(present, one)]
        if head := _head(present) or "或".join(dict.fromkeys(filter(None, beside))):
            cell = {RUNNING_HEAD: head}
            drafts = [
                replace(one, scan=replace(one.scan, metadata=cell | one.scan.metadata)) if one.head else one
                for one in drafts
            ]
        yield page, drafts
        before, present = present, after


def _head(read: Read) -> str:
    return next((draft.head for draft in read[1] if is_telling(draft.head)), "")


def _are_neighbours(one: Read, other: Read) -> bool:
    """Say whether two pages follow each other in one file, or among the single pages of one folder."""
    a, b = one[0], other[0]
    if a.alone and b.alone:
        return a.entry.origin == b.entry.origin
    return a.original == b.original and abs(a.number - b.number) == 1
