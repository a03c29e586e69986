"""The decisions that rename, merge and split fragments. The page and the tables all come through here.

A name never merges. Scans come into one fragment by `merge_fragments`, or as the sides of one number.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import count

from estampage.collection import Change, Collection, Fragment, Scan, item_subject, kinds
from estampage.collection.describing import Rank
from estampage.collection.scans import fragment_key, is_fragment_key
from estampage.errors import EstampageError
from estampage.messages import tr
from estampage.names import Side, book_key, identity_key, name_in_book, parse_name, visible
from estampage.workflows.scans.sides import carry_texts

LONGEST_ID = 200


def checked_id(typed: str) -> str:
    """Tidy the spaces of a typed id or alias. Raises `EstampageError` if it is empty or too long."""
    if not 0 < len(id_ := " ".join(visible(typed).split())) <= LONGEST_ID:
        raise EstampageError(tr("An id needs from 1 to {most} characters.", most=LONGEST_ID))
    return id_


def rename_fragment(collection: Collection, key: str, id_: str) -> None:
    """Within a step: give a fragment an id, or confirm its own. The gate refuses another fragment's name."""
    collection.decide(kinds.ID, key, checked_id(id_))


def merge_fragments(collection: Collection, keys: Sequence[str]) -> None:
    """Within a step: make several fragments one, under the first. The other ids become its aliases."""
    collection.apply(Change(kinds.MERGED, key, keys[0]) for key in keys[1:])


def claims_in_book(collection: Collection, name: str, book: str) -> dict[str, Rank]:
    """Return the strongest claim of each fragment to a name, as it stands or as a number of its book."""
    claims = collection.claims(name_in_book(name, book))
    return claims | {key: min(rank, claims.get(key, rank)) for key, rank in collection.claims(name).items()}


def are_sides_of_one(scans: Iterable[Scan], others: Iterable[Scan]) -> bool:
    """Tell whether two sets of scans under one number complete each other: no side and medium is in both."""
    return not {scan.view for scan in scans} & {scan.view for scan in others}


def books_of(fragment: Fragment) -> set[str]:
    """Return the keys of the books that a fragment and its scans were added to."""
    return {book_key(book) for book in (fragment.book, *(scan.book for scan in fragment.scans)) if book}


def in_another_book(name: str, book: str, fragment: Fragment) -> bool:
    """Tell whether a bare number of one book has met the same number of another."""
    books = books_of(fragment)
    return bool(name_in_book(name, book) != name and books and book_key(book) not in books)


def fragment_of_row(collection: Collection, name: str, book: str = "") -> tuple[Fragment, Side] | None:
    """Find the fragment that a table's row means, and the side that its name gives; None if none or several.

    Unlike a typed name, it passes over numbers that were corrected, and bare numbers of another book.
    """
    name = visible(name).strip()
    for spelling in dict.fromkeys([name_in_book(name, book), name]):
        with suppress(EstampageError):
            fragment, side = collection.fragment_and_side(spelling, weakest=Rank.FORMER)
            if not in_another_book(spelling, book, fragment):
                return fragment, side
    return None


def give_ids(collection: Collection, ids: Mapping[str, str], *, as_sides: bool = True) -> None:
    """Within a step: give scans, by key, other ids, all at once, so that two may swap.

    A fragment whose scans all get one new id is renamed. A scan that alone gets another is split off.
    With `as_sides`, scans go to the fragment of that number if it lacks their sides, or has no picture.
    Otherwise the gate refuses a name that is taken.
    """
    before = collection.scans_by_key(ids)
    sources = collection.fragments({scan.fragment_key for scan in before.values()})
    leaving, renamed = [], {}
    for fragment in sources:
        by_id = _scans_by_id(fragment, ids)
        # An entry that was there before its pictures keeps its number. Else the first id is the fragment's.
        id_ = next(iter(by_id))
        if identity_key(id_) != identity_key(fragment.id) and (
            _has_entry(collection, fragment) or _would_take_removed_scans(collection, fragment, id_, ids)
        ):
            id_ = fragment.id
        leaving += [(new_id, scans, id_) for new_id, scans in by_id.items() if new_id != id_]
        if id_ != fragment.id:
            renamed[fragment.key] = id_
    collection.apply(Change(kinds.ID, key, checked_id(id_)) for key, id_ in renamed.items())
    placed = [_split_off(collection, scans, checked_id(id_), kept_id) for id_, scans, kept_id in leaving]
    carry_texts(collection, (scan for _, scans, _ in leaving for scan in scans))
    for key in (*renamed, *placed) if as_sides else ():
        _join_own_number(collection, key)


def _scans_by_id(fragment: Fragment, ids: Mapping[str, str]) -> dict[str, list[Scan]]:
    """Sort a fragment's scans under the ids that they are to have. Its own comes first, if it stays."""
    present = fragment.id
    # Another spelling of the same catalogue number, even on one scan, respells the whole fragment.
    spellings = {identity_key(present): present}
    spellings |= {
        identity_key(id_): id_ for one in fragment.scans if (id_ := ids.get(one.key, present)) != present
    }
    by_id: dict[str, list[Scan]] = defaultdict(list, {spellings[identity_key(present)]: []})
    for scan in fragment.scans:
        by_id[spellings[identity_key(ids.get(scan.key, present))]].append(scan)
    return {id_: own for id_, own in by_id.items() if own}


def _would_take_removed_scans(
    collection: Collection, fragment: Fragment, id_: str, ids: Mapping[str, str]
) -> bool:
    """Tell whether renaming a fragment would carry its removed scans into one that keeps that number."""
    if len(collection.scans_held_by([fragment.key], removed=True)) == len(fragment.scans):
        return False
    claims = claims_in_book(collection, id_, fragment.book)
    others = collection.fragments(key for key, rank in claims.items() if rank == Rank.PRESENT)
    staying = (one for one in others if not one.scans or any(scan.key not in ids for scan in one.scans))
    return any(one.key != fragment.key for one in staying)


def _has_entry(collection: Collection, fragment: Fragment) -> bool:
    """Tell whether a fragment, or one merged into it, was entered without a picture."""
    return bool(collection.log.about(collection.held_keys([fragment.key]), [kinds.ENTRY]))


def _split_off(collection: Collection, scans: list[Scan], id_: str, kept_id: str) -> str:
    """Make some scans of a fragment, which keeps `kept_id`, a fragment of their own. Returns its key."""
    keys, home = {scan.key for scan in scans}, collection.home(scans[0].key)
    held = collection.scans_held_by([scans[0].fragment_key], removed=True)
    claims = claims_in_book(collection, id_, scans[0].book)
    # Removed scans go along only where they cannot end up in another fragment of that number.
    is_taken = any(rank == Rank.PRESENT and key != scans[0].fragment_key for key, rank in claims.items())
    brought = {one.key for one in held if (is_taken or not one.removed) and collection.home(one.key) == home}
    merges = [one.subject for one in collection.decisions(kinds.MERGED, about=home)]
    if brought == keys and merges == [home] and collection.decision(kinds.FRAGMENT, home):
        # It takes back its own key, and with it whatever was decided about it before the merge.
        key, changes = home, [Change(kinds.MERGED, home, None)]
    else:
        # Two people who split alike get one key.
        key = next(one for n in count(1) if not collection.holders([one := fragment_key(min(keys), n)]))
        changes = [Change(kinds.FRAGMENT, key, id_), *(Change(kinds.MOVED, one.key, key) for one in scans)]
    collection.apply([*changes, Change(kinds.ID, key, id_)])
    # A name that both parts had would now mean two bones.
    staying = collection.scans_held_by([scans[0].fragment_key], removed=True)
    shared = {identity_key(name) for name in (kept_id, *(alias for one in staying for alias in one.aliases))}
    gone = collection.scans_held_by([key], removed=True)
    collection.apply([*_without(gone, shared - {identity_key(id_)}), *_without(staying, {identity_key(id_)})])
    return key


def _join_own_number(collection: Collection, key: str) -> None:
    """Put a fragment that was just numbered into another of that number, if they are its sides."""
    if not (found := collection.fragments([key])):
        return
    own = found[0]
    claims = claims_in_book(collection, own.id, own.book)
    others = collection.fragments(one for one, rank in claims.items() if rank == Rank.PRESENT and one != key)
    if len(others) != 1 or in_another_book(own.id, own.book, others[0]):
        return
    if are_sides_of_one(own.scans, others[0].scans):
        merge_fragments(collection, [others[0].key, key])
        disown(collection, key, [own.id])


def disown(collection: Collection, key: str, ids: Iterable[str]) -> None:
    """Within a step: make ids that a fragment has had no names of it, since they were mistakes."""
    collection.apply(Change(kinds.FRAGMENT_ALIAS, item_subject(key, id_), False) for id_ in ids)


def _without(scans: Iterable[Scan], identities: set[str]) -> list[Change]:
    """Return the decisions that take from scans the aliases with these `identity_key`s."""
    return [
        Change(kinds.ALIAS, item_subject(scan.key, alias), False)
        for scan in scans
        for alias in scan.aliases
        if identity_key(alias) in identities
    ]


def alias_changes(scans: Sequence[Scan], added: Iterable[str], dropped: Iterable[str] = ()) -> list[Change]:
    """Return the decisions that give these scans some aliases, and take others from them."""
    wanted = dict.fromkeys(dropped, False) | dict.fromkeys(added, True)
    return [
        Change(kinds.ALIAS, item_subject(scan.key, alias), kept)
        for scan in scans
        for alias, kept in wanted.items()
        if kept != (alias in scan.aliases)
    ]


def set_aliases_of(
    collection: Collection, fragment: Fragment, added: Iterable[str], dropped: Iterable[str] = ()
) -> None:
    """Within a step: give a fragment some aliases, and take others from it. It needs no scan."""
    added, dropped = list(added), list(dropped)
    members = collection.held_keys([fragment.key]) if _has_entry(collection, fragment) else []
    for key in filter(is_fragment_key, members):  # Scans inherit these.
        disown(collection, key, (alias for alias in dropped if alias in fragment.aliases))
    if members:
        new = (alias for alias in added if alias not in fragment.aliases)
        collection.apply(Change(kinds.FRAGMENT_ALIAS, item_subject(fragment.key, one), True) for one in new)
    collection.apply(alias_changes(collection.scans_held_by([fragment.key], removed=True), added, dropped))


def rival(collection: Collection, name: str, own_key: str) -> str:
    """Return the id of another fragment that this name already means; empty if there is none."""
    claims = collection.claims(name).items()
    return next(
        (collection.own_id(key) for key, rank in claims if rank == Rank.PRESENT and key != own_key), ""
    )


def give_way(collection: Collection, keys: Iterable[str]) -> dict[str, str]:
    """Within a step: rename restored fragments whose ids went to others, so that `合集7` gives `合集7 (2)`.

    Returns the new ids by the old ones.
    """
    renamed = {}
    for one in collection.fragments(set(keys)):
        name = name_in_book(one.id, one.book)
        if rival(collection, one.id, one.key) or rival(collection, name, one.key):
            renamed[one.id] = next(id_ for n in count(2) if not collection.claims(id_ := f"{name} ({n})"))
            rename_fragment(collection, one.key, renamed[one.id])
    return renamed


def refuse_name_of_side(collection: Collection, name: str) -> None:
    """Raise `EstampageError` if a new id or alias, such as `合集1反`, already finds a side of a fragment."""
    named = parse_name(name)
    if named.side and not collection.claims(name) and (other := rival(collection, named.id, "")):
        raise EstampageError(tr("{name} already means a side of {id}.", name=name, id=other))
