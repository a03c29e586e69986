"""Which known name a number may have been meant for, though it is not that name."""

import re
from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from estampage.collection import Collection, Scan, kinds
from estampage.messages import tr
from estampage.names import cites_catalogue, name_key

_NO_SIGN = re.compile(r"[^\w\ue000-\U0010ffff]|_")
_DIGITS = re.compile(r"\d+")
_LETTER_FOR_DIGIT = re.compile(r"(?<=\d)[ol]+(?=\d|$)")


class Number(NamedTuple):
    """The parts of a `name_key`: `合集5549甲` has a title, one run of digits, and letters after it."""

    title: str
    digits: tuple[str, ...]
    letters: str

    @classmethod
    def of(cls, key: str) -> "Number":
        key = _LETTER_FOR_DIGIT.sub(lambda found: found[0].replace("o", "0").replace("l", "1"), key)
        title, *others = _DIGITS.split(key)
        return cls(title, tuple(_DIGITS.findall(key)), _NO_SIGN.sub("", "".join(others)))


class KnownNumbers:
    """The names that a collection's fragments have or had, by their digits."""

    def __init__(self, collection: Collection) -> None:
        self._names: dict[tuple[str, ...], list[tuple[Number, str]]] = defaultdict(list)
        self._longer: dict[tuple[str, ...], dict[str, tuple[Number, str]]] = defaultdict(dict)
        # A bare number that has a book is known under that book.
        for key, name in collection.database.query(
            """SELECT spelling, name FROM names AS own WHERE NOT (name GLOB '[0-9]*' AND EXISTS (
                SELECT 1 FROM names WHERE fragment = own.fragment AND instr(name, own.name) > 1))"""
        ):
            self.add(Number.of(key), name)

    def add(self, number: Number, name: str) -> None:
        self._names[number.digits or (number.title,)].append((number, name))
        if len(number.digits) > 1:
            self._longer[number.digits[:-1]].setdefault(number.title, (number, name))

    def titled(self, number: Number) -> list[str]:
        """List the names that are a bare number under some title."""
        return [
            name for known, name in self._names.get(number.digits, ()) if known.title and not known.letters
        ]

    def nearest(self, number: Number, *, may_be_misspelt: bool = True) -> str:
        """Find a name that equals a number but for a title, a part or a last number; "" if there is none.

        `may_be_misspelt` also allows a title that differs a little.
        """
        digits = number.digits or (number.title,)
        for known, name in (
            *self._names.get(digits, ()),
            *self._names.get(digits[:-1], ()),
            *self._longer.get(digits, {}).values(),
        ):
            is_same_title = number.title == known.title or not (number.title and known.title)
            are_other_parts = number.letters and known.letters and number.letters != known.letters
            if not are_other_parts and (
                is_same_title or (may_be_misspelt and _alike(number.title, known.title))
            ):
                return name
        return ""


def unpictured_namesakes(collection: Collection, added: Sequence[Scan]) -> list[str]:
    """Name each bare number among new scans that a fragment without a picture has under some title."""
    bare = dict.fromkeys(scan.fragment for scan in added if scan.fragment.isdigit() and not scan.book)
    if not (bare and collection.log.count([kinds.ENTRY], most=1)):
        return []
    known = KnownNumbers(collection)
    return [
        f"{id_} {tr('may mean {id}', id=one.id)}"
        for id_ in bare
        for name in known.titled(Number.of(name_key(id_)))
        for one in collection.fragments(collection.claims(name))
        if not one.scans
    ]


@lru_cache(maxsize=4096)
def _alike(title: str, known: str) -> bool:
    return not cites_catalogue(f"{title}1") and SequenceMatcher(None, title, known).ratio() >= 0.5
