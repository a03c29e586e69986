"""Finding fragments by name, metadata or book, a page at a time. SQLite answers, so nothing is stale."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from estampage.collection import Collection, Fragment, Scan
from estampage.collection.browsing import NAME_START, Mark, among, book_of_scan
from estampage.collection.database import AMONG, listed
from estampage.errors import EstampageError
from estampage.names import book_key, fold, name_key, parse_name

MOST_WORDS = 20


@dataclass(frozen=True)
class FoundFragments:
    """One page of what was found."""

    keys: list[str]
    total: int


def scan_book(scan: Scan) -> str:
    """The key of the book that a scan was added to, or else of the one that its id starts with."""
    return book_of_scan(scan.book, scan.fragment)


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

    A word may be part of a name or of the metadata, or the start of a name in another spelling. Fragments
    that the query, or a word of it, names exactly come first. `only` limits the search to some keys.
    """
    where, values = ["instr(marks, ?)"], [among(mark)]
    if book:
        where, values = [*where, "instr(books, ?)"], [*values, among(book_key(book))]
    if only is not None:
        where, values = [*where, f"fragment {AMONG}"], [*values, listed(only)]
    named: list[str] = []
    if words := query.split()[:MOST_WORDS]:
        each = " AND ".join(["(instr(words, ?) OR instr(words, ?))"] * len(words))
        spellings = [part for word in words for part in (fold(word), _name_start(word))]
        whole = _named(collection, query)
        where.append(f"({each} OR instr(words, ?) OR fragment {AMONG})")
        values += [*spellings, _name_start(query), listed(whole)]
        named = list(dict.fromkeys([*whole, *(key for word in words for key in _spelled(collection, word))]))

    rows, ask = f"FROM browsing WHERE {' AND '.join(where)}", collection.database.query
    fitting = {
        key for (key,) in ask(f"SELECT fragment {rows} AND fragment {AMONG}", [*values, listed(named)])
    }
    named = [key for key in named if key in fitting]
    first = named[start:] if count < 0 else named[start : start + count]
    others = ask(
        f"SELECT fragment {rows} AND NOT fragment {AMONG} ORDER BY place, fragment LIMIT ? OFFSET ?",
        [*values, listed(named), count - len(first), max(0, start - len(named))],
    )
    keys = first + [key for (key,) in others]
    is_last_page = keys and (count < 0 or len(keys) < count)
    total = start + len(keys) if is_last_page else ask(f"SELECT count(*) {rows}", values)[0][0]
    return FoundFragments(keys, total)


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


def _name_start(name: str) -> str:
    # A name of nothing but punctuation has no key, and must not match every row.
    return NAME_START + (name_key(parse_name(name).id) or NAME_START)


def _named(collection: Collection, name: str) -> list[str]:
    """The fragment that the one lookup gives for a name, then those that it could be mistaken for."""
    keys = _spelled(collection, name)
    with suppress(EstampageError):
        keys.insert(0, collection.fragment(name.strip()).key)
    return keys


def _spelled(collection: Collection, name: str) -> list[str]:
    rows = collection.database.query(
        "SELECT fragment FROM names WHERE spelling = ? ORDER BY rank, name", [name_key(parse_name(name).id)]
    )
    return [key for (key,) in rows]
