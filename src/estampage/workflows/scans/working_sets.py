"""Working sets: named lists of fragments, to which searches and exports can be restricted.

A set lasts while it has members. They are kept by key, so they follow renames and merges, and a fragment that
was removed comes back into its sets. Colleagues may have spelled one set's name differently.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from estampage.collection import Change, Collection, Fragment, item_subject, kinds
from estampage.collection.database import AMONG, listed
from estampage.errors import EstampageError
from estampage.messages import Message, listing, tr
from estampage.names import book_of, fold, name_in_book, visible
from estampage.workflows.scans.browsing import find_fragments, in_order
from estampage.workflows.scans.identity import fragment_of_row

LONGEST_SET_NAME = 100

Fragments = Iterable[Fragment | str] | str
"""Fragments, or their ids, aliases or keys."""

_MEMBERS = """FROM (
        SELECT substr(standing.subject, length(first) + 2) AS name, first AS member FROM standing
        CROSS JOIN decisions ON decisions.id = decision WHERE standing.kind = ? AND value != 'null'
    ) CROSS JOIN fragments AS own ON own.key = member
    CROSS JOIN fragments AS holder ON holder.key = own.holder"""


class _Member(NamedTuple):
    key: str
    """Of the fragment that was put into the set."""
    holder: str
    """The key of the fragment that it is now part of."""
    spelling: str
    """Of the set's name, when the fragment was put into it."""


@dataclass(frozen=True)
class SetChange:
    """What came of adding to a working set, or of taking from it."""

    name: str
    changed: int
    """How many fragments came or went."""
    size: int
    unknown: list[str] = field(default_factory=list)
    """The names in a file that mean no fragment here, or several."""


def working_sets(collection: Collection) -> dict[str, int]:
    """Return how many fragments each working set has, in order of name."""
    sets: dict[str, tuple[str, set[str | None]]] = {}
    query = f"SELECT name, json_group_array(iif(holder.live, holder.key, NULL)) {_MEMBERS} GROUP BY name"
    for name, holders in collection.database.query(query, [kinds.SET_MEMBER.name]):
        sets.setdefault(fold(name), (name, set()))[1].update(json.loads(holders))
    return {name: len(keys - {None}) for name, keys in sets.values()}


def working_set(collection: Collection, name: str) -> list[Fragment]:
    """List a working set's fragments in natural order. Raises `EstampageError` if there is no such set."""
    return in_order(collection, find_fragments(collection, only=set_keys(collection, name)).keys)


def set_keys(collection: Collection, name: str) -> set[str]:
    """Return the keys of a working set's fragments, removed or not. Raises if there is no such set."""
    return {one.holder for one in _members(collection, set_named(collection, name))}


def set_named(collection: Collection, name: str) -> str:
    """Return the exact name of the set that a typed one means. Raises `EstampageError` if there is none."""
    if found := _existing_name(collection, name):
        return found
    if names := list(working_sets(collection)):
        raise EstampageError(
            tr("There is no working set {name}. There are: {names}.", name=name, names=listing(names))
        )
    raise EstampageError(tr("There is no working set {name}. `estampage sets add` makes one.", name=name))


def sets_holding(collection: Collection, fragment_key: str) -> list[str]:
    """List the names of the working sets that a fragment is in."""
    memberships = collection.log.about(collection.held_keys([fragment_key]), [kinds.SET_MEMBER])
    names = sorted({one.item for one in memberships}, reverse=True)
    return sorted({fold(name): name for name in names}.values())


def add_to_set(
    collection: Collection,
    name: str,
    fragments: Fragments = (),
    *,
    file: Path | str | None = None,
    book: str = "",
    author: str = "",
) -> SetChange:
    """Put fragments into a working set, which is made if it is new, as one step.

    `file` is a list of ids or any table of fragments or pairs; `book` is the catalogue of bare numbers.
    Raises `EstampageError` if one of `fragments`, or every name in the file, means no fragment.
    """
    with collection.gate():
        name = _existing_name(collection, name) or _checked_name(name)
        keys, unknown = _keys_of(collection, fragments, file, book)
        new = sorted(keys - {one.holder for one in _members(collection, name)})
        summary = Message("Add {count:,} to the working set {name}", {"count": len(new), "name": name})
        with collection.step(summary, author=author):
            _put_in(collection, name, new)
        return SetChange(name, len(new), working_sets(collection)[name], unknown)


def remove_from_set(
    collection: Collection,
    name: str,
    fragments: Fragments = (),
    *,
    file: Path | str | None = None,
    book: str = "",
    author: str = "",
) -> SetChange:
    """Take fragments, given as to `add_to_set`, out of a working set. They stay in the collection."""
    with collection.gate():
        name = set_named(collection, name)
        keys, unknown = _keys_of(collection, fragments, file, book)
        leaving = [one for one in _members(collection, name) if one.holder in keys]
        count = len({one.holder for one in leaving})
        summary = Message("Take {count:,} out of the working set {name}", {"count": count, "name": name})
        with collection.step(summary, author=author):
            _take_out(collection, leaving)
        return SetChange(name, count, working_sets(collection).get(name, 0), unknown)


def rename_set(collection: Collection, name: str, new_name: str, *, author: str = "") -> None:
    """Give a working set another name. Raises `EstampageError` if another set has it."""
    with collection.gate():
        name, new_name = set_named(collection, name), _checked_name(new_name)
        if (taken := _existing_name(collection, new_name)) not in ("", name):
            raise EstampageError(tr("There is a working set {name} already.", name=taken))
        members = [one for one in _members(collection, name) if one.spelling != new_name]
        summary = Message("Rename the working set {name} to {new}", {"name": name, "new": new_name})
        with collection.step(summary, author=author):
            _put_in(collection, new_name, {one.key for one in members})
            _take_out(collection, members)


def delete_set(collection: Collection, name: str, *, author: str = "") -> None:
    """Delete a working set. Its fragments stay in the collection."""
    with collection.gate():
        name = set_named(collection, name)
        with collection.step(Message("Delete the working set {name}", {"name": name}), author=author):
            _take_out(collection, _members(collection, name))


def _put_in(collection: Collection, name: str, keys: Iterable[str]) -> None:
    """Within a step: make some fragments members of a set."""
    collection.apply(Change(kinds.SET_MEMBER, item_subject(key, name), True) for key in sorted(keys))


def _take_out(collection: Collection, members: Iterable[_Member]) -> None:
    """Within a step: withdraw some memberships."""
    collection.apply(Change(kinds.SET_MEMBER, item_subject(one.key, one.spelling), None) for one in members)


def _spellings(collection: Collection) -> dict[str, list[str]]:
    """List the spellings of each set's name, under its folded form. The first is the one shown."""
    spellings: dict[str, list[str]] = {}
    query = f"SELECT DISTINCT name {_MEMBERS} ORDER BY name"
    for (name,) in collection.database.query(query, [kinds.SET_MEMBER.name]):
        spellings.setdefault(fold(name), []).append(name)
    return spellings


def _members(collection: Collection, name: str) -> list[_Member]:
    """List the members of a set, under every spelling of its name."""
    names = listed(_spellings(collection).get(fold(name), []))
    query = f"SELECT member, holder.key, name {_MEMBERS} WHERE name {AMONG}"
    return [_Member(*row) for row in collection.database.query(query, [kinds.SET_MEMBER.name, names])]


def _existing_name(collection: Collection, typed: str) -> str:
    """Find the set of a name, in any case, width or form of the characters. Empty if there is none."""
    return _spellings(collection).get(fold(" ".join(visible(typed).split())), [""])[0]


def _checked_name(typed: str) -> str:
    """Tidy the name of a new set. Raises `EstampageError` if it is empty, too long or not printable."""
    name = " ".join(visible(typed).split())
    if not 0 < len(name) <= LONGEST_SET_NAME or any(one < " " or "\ud800" <= one <= "\udfff" for one in name):
        raise EstampageError(
            tr("A working set needs a name of 1 to {most} characters.", most=LONGEST_SET_NAME)
        )
    return name


def _keys_of(
    collection: Collection, fragments: Fragments, file: Path | str | None, book: str
) -> tuple[set[str], list[str]]:
    """Find the keys of some fragments and of those that a file names, and the file's unknown names."""
    given = [fragments] if isinstance(fragments, str) else fragments
    typed = [one.key if isinstance(one, Fragment) else name_in_book(one, book) for one in given]
    in_file: list[str] = []
    if file is not None:
        from estampage.exchange.id_lists import read_ids

        in_file = read_ids(file)
    # Most are keys or exact ids, which one query finds. A bare number may be of another book.
    exact = listed([*typed, *(name_in_book(name, book) for name in in_file)])
    found: dict[str, str] = dict(
        collection.database.query(
            f"""SELECT id, key FROM fragments WHERE live AND id {AMONG}
            UNION ALL SELECT key, key FROM fragments WHERE live AND key {AMONG}""",
            [exact, exact],
        )
    )
    keys = {found.get(name) or collection.fragment(name).key for name in typed}
    unknown = []
    for name in in_file:
        if key := found.get(name_in_book(name, book)):
            keys.add(key)
        elif row := fragment_of_row(collection, name, book):
            keys.add(row[0].key)
        else:
            for piece in _pieces_of_join(name):
                if row := fragment_of_row(collection, piece, book):
                    keys.add(row[0].key)
                else:
                    unknown.append(piece)
    if not keys and unknown:
        raise EstampageError(tr("{path} names no fragment here: {names}.", path=file, names=listing(unknown)))
    if not keys:
        raise EstampageError(tr("Give at least one fragment."))
    return keys, unknown


def _pieces_of_join(name: str) -> list[str]:
    """List the names in `A+B+C`, without any words after it. A bare number is in the book before it."""
    from estampage.exchange.id_lists import IN_CHAIN

    pieces, book = IN_CHAIN.split(name), ""
    if len(pieces) > 1:
        pieces[-1] = re.split(r"(?<=[\d正反甲乙])\s+(?=\D)", pieces[-1])[0]
    for place, piece in enumerate(pieces):
        pieces[place] = name_in_book(piece, book)
        book = book_of(pieces[place])
    return pieces
