"""What a number of 合集 or 合補 says by itself: the fragment's period, and which side is printed."""

import re
from typing import Literal

from estampage.names import Side, book_key, book_of, cites_catalogue, name_key

Period = Literal["1", "1附", "2", "3", "4", "5"]
"""`1附` is the appendix to period 1: the groups 師, 子 and 午."""

_ORDER: tuple[Period, ...] = ("1", "1附", "2", "3", "4", "5")
# The last number of each period. Both books run through the periods twice: rubbings, then hand copies.
_LAST_NUMBERS = {
    "合集": (19753, 22536, 26878, 31968, 35342, 39476, 40814, 40910, 41302, 41453, 41694, 41956),
    "合补": (6543, 6954, 8705, 10409, 10940, 13170, 13259, 13269, 13326, 13383, 13422, 13450),
}


def period_of(id_: str, book: str = "") -> Period | None:
    """Return the period under which 合集 or 合補 prints a fragment, or None for any other id.

    `book` is the catalogue that the scan was added with. It counts where the id alone could be anyone's.
    """
    title = book_of(id_) or book_key(book)
    if title not in _LAST_NUMBERS or not (cites_catalogue(id_) or title == book_key(book)):
        return None
    numbered = re.fullmatch(r"\D*([1-9]\d{0,4})[甲乙丙丁]?", name_key(id_))
    if not numbered:
        return None
    ends = zip(_LAST_NUMBERS[title], 2 * _ORDER, strict=True)
    return next((period for last, period in ends if int(numbered[1]) <= last), None)


def implied_side(id_: str, side: Side, book: str = "") -> Side:
    """Return the side on record, or `obverse` for a number of 合集 or 合補, which mark only the others."""
    return side or ("obverse" if period_of(id_, book) else "")
