"""Finding fragments by name, metadata or book, a page at a time. SQLite answers, so nothing is stale."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from estampage.collection import Collection, Fragment, Scan
from estampage.collection.browsing import NAME_START, Mark, among
from estampage.collection.database import AMONG, listed
from estampage.errors import EstampageError
from estampage.names import book_key, cites_catalogue, fold, in_figures, name_key, parse_name

MOST_WORDS = 20

_Test = tuple[str, list[str]]
"""An SQL condition on a row, and its parameters."""


@dataclass(frozen=True)
class FoundFragments:
    """One page of what was found."""

    keys: list[str]
    total: int


def scan_book(scan: Scan) -> str:
    """Return the key of the book that a scan was added to, or else of the one that its id starts with."""
    return scan.listed_book


def book_sizes(collection: Collection) -> dict[str, int]:
    """How many fragments each book has, the largest first. Those of no book count under the empty name."""
    sizes: Counter[str] = Counter()
    for books, marks, size in collection.database.query(
        "SELECT books, marks, count(*) FROM browsing GROUP BY books, marks"
    ):
        if among("live") in marks:
            sizes.update(dict.fromkeys(books.split() or [""], size))
    return dict(sizes.most_common())


def find_fragments(
    collection: Collection,
    query: str = "",
    *,
    book: str = "",
    mark: Mark = "live",
    only: Iterable[str] | None = None,
    start: int = 0,
    count: int = -1,
) -> FoundFragments:
    """The fragments that have a `mark` and hold every word of `query`, in natural order.

    A word may be part of a name, the metadata or a side's notes, or the start of a name in another
    spelling. Fragments that the query, or a word of it, names exactly come first. `only` limits the search
    to some keys.
    """
    tests = [("instr(marks, ?)", [among(mark)])]
    if book:
        tests.append(("instr(books, ?)", [among(book_key(book))]))
    if only is not None:
        tests.append((f"fragment {AMONG}", [listed(only)]))
    named: list[str] = []
    if words := query.split()[:MOST_WORDS]:
        holding = _holding(words, query)
        spelled = [key for word in words for key in _spelled(collection, word)]
        named = _among(collection, _named(collection, query), tests)
        named = list(dict.fromkeys(named + _among(collection, spelled, [holding, *tests])))
        tests = [holding, *tests, (f"NOT fragment {AMONG}", [listed(named)])]

    first, skipped = named[start:] if count < 0 else named[start : start + count], max(0, start - len(named))
    wanted, (where, values) = count - len(first), _joined(tests, "AND")
    rows = collection.database.query(
        f"SELECT place, fragment FROM browsing WHERE {where} ORDER BY place, fragment LIMIT ? OFFSET ?",
        [*values, wanted, skipped],
    )
    total = len(named) + (skipped + len(rows) if rows else 0)
    if len(rows) == wanted or (skipped and not rows):
        # Counting on from the page's last row, the two queries read each row once.
        total += collection.database.query(
            f"SELECT count(*) FROM browsing WHERE {where} AND (place, fragment) > (?, ?)",
            [*values, *(rows[-1] if rows else ("", ""))],
        )[0][0]
    return FoundFragments(first + [key for _, key in rows], total)


def in_order(collection: Collection, keys: list[str]) -> list[Fragment]:
    """The fragments of those keys that are still there."""
    by_key = {fragment.key: fragment for fragment in collection.fragments(keys)}
    return [by_key[key] for key in keys if key in by_key]


def neighbours(collection: Collection, fragment_key: str, each_way: int) -> list[str]:
    """The keys of a fragment and of those before and after it in natural order."""
    own = "(SELECT place FROM browsing WHERE fragment = ?)"
    return [
        key
        for where in (f"place < {own} ORDER BY place DESC", f"place >= {own} ORDER BY place")
        for (key,) in collection.database.query(
            f"SELECT fragment FROM browsing WHERE {where} LIMIT ?", [fragment_key, each_way]
        )
    ]


def scans_of_book(collection: Collection, book: str) -> list[Scan]:
    scans = collection.scans_held_by(find_fragments(collection, book=book).keys)
    return [scan for scan in scans if scan_book(scan) == book_key(book)]


def _joined(tests: list[_Test], by: str) -> _Test:
    return f" {by} ".join(f"({sql})" for sql, _ in tests), [one for _, values in tests for one in values]


def _holding(words: list[str], query: str) -> _Test:
    """A row holds every word, or the start of a name that the whole query spells."""

    def has(text: str) -> _Test:
        return "instr(words, ?)", [text]

    def either(word: str) -> _Test:
        texts = dict.fromkeys([fold(word), fold(_id_in(word)), _name_start(word)])
        return _joined(
            [has(text) for text in texts if not any(other != text and other in text for other in texts)], "OR"
        )

    each = _joined([either(word) for word in words], "AND")
    return _joined([each, has(_name_start(query))], "OR") if len(words) > 1 else each


def _among(collection: Collection, keys: list[str], tests: list[_Test]) -> list[str]:
    where, values = _joined([(f"fragment {AMONG}", [listed(keys)]), *tests], "AND")
    passing = {
        key for (key,) in collection.database.query(f"SELECT fragment FROM browsing WHERE {where}", values)
    }
    return [key for key in keys if key in passing]


def _id_in(word: str) -> str:
    """Read a word as a name, in figures and without its side: `五五四九正` and `第5549片` give `5549`."""
    word = re.sub(r"第?([\d〇零一二三四五六七八九十百千萬万]+)[片號号]", r"\1", word)
    # One numeral alone, as in 第一 or 三, is more likely a word than a number.
    figures = in_figures(word)
    return parse_name(figures if sum(map(str.isnumeric, word)) > 1 or cites_catalogue(figures) else word).id


def _name_start(name: str) -> str:
    # A name of nothing but punctuation has no key, and must not match every row.
    return NAME_START + (name_key(_id_in(name)) or NAME_START)


def _named(collection: Collection, name: str) -> list[str]:
    """The fragment that the one lookup gives for a name, then those that it could be mistaken for."""
    keys = _spelled(collection, name)
    with suppress(EstampageError):
        keys.insert(0, collection.fragment(name.strip()).key)
    return keys


def _spelled(collection: Collection, name: str) -> list[str]:
    rows = collection.database.query(
        "SELECT fragment FROM names WHERE spelling = ? ORDER BY rank, name", [name_key(_id_in(name))]
    )
    return [key for (key,) in rows]
