"""Giving a book to scans that are already there. It never brings two bones under one name."""

from typing import Any

from estampage.collection import Collection, Scan
from estampage.messages import tr
from estampage.names import book_key, is_of_book, name_in_book, parse_name
from estampage.workflows.scans.adding.entries import Entry
from estampage.workflows.scans.identity import are_sides_of_one, rival


def in_book(
    collection: Collection, entry: Entry, scan: Scan, added: Scan, *, renaming: bool
) -> tuple[dict[str, Any], str]:
    """Work out the `book` and the id of a known scan, which was first `added` so, under its entry's book.

    Returns those fields, or none with a note that says why. The id stays unless `renaming`.
    """
    book = entry.stated["book"]
    number = added.fragment.removeprefix(added.book)
    written = entry.stated.get("fragment") or (number if added.region_px else parse_name(entry.name).id)
    if book == scan.book or not is_of_book(written, book):
        return {}, ""
    moves = bool(scan.book) and book_key(scan.book) != book_key(book)
    # A folder of several books is often added whole after one of them. That corrects nothing.
    if moves and entry.batch not in (entry.origin, scan.batch) and "fragment" not in entry.stated:
        note = tr(
            "{scan} stays in {book}. To change its book, add its own folder.", scan=scan.label, book=scan.book
        )
        return {}, note
    id_ = book + number if renaming and number[:1].isdigit() else scan.fragment
    if other := rival(collection, name_in_book(id_, book), scan.fragment_key):
        own = collection.scans_held_by([scan.fragment_key])
        if moves or id_ == scan.fragment or not are_sides_of_one(own, collection.fragment(other).scans):
            return {}, tr("{scan} keeps its name and book, since {id} is taken.", scan=scan.label, id=other)
    return {"book": book, "fragment": id_}, ""
