"""Which fragment a new scan belongs to: no bone under two ids, and no two bones under one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import PurePosixPath

from estampage.collection import Collection, Scan
from estampage.collection.derived import Rank
from estampage.exchange.downloads import is_url
from estampage.messages import tr
from estampage.names import book_key, cites_catalogue, identity_key


@dataclass(frozen=True)
class FragmentChoice:
    """The fragment for a scan: one that is there, by its `key`, or else a new one with this `id`."""

    id: str
    key: str = ""
    note: str = ""
    """What a person should be told, where it was a matter of judgement."""


def name_scan(collection: Collection, scan: Scan, *, stated: bool, has_siblings: bool) -> FragmentChoice:
    """Find the fragment that a new scan's id means.

    `stated` says that a table gave the id, and `has_siblings` that its folder has other files of that id.
    """
    cited = [scan.book + scan.fragment] if scan.book and scan.fragment[:1].isdigit() else []
    for id_ in _spellings(scan):
        as_given, taken = id_ == scan.fragment, False
        for name in (*cited, id_) if as_given else (id_,):
            for key, rank in collection.claims(name).items():
                held = collection.scans_held_by([key], removed=rank == Rank.REMOVED)
                if not (taken or in_another_book(name, scan.book, held)):
                    if _surely_one_bone(scan, name, rank, held):
                        return FragmentChoice(held[0].fragment, key, _revival(scan, held))
                    asked = stated and as_given and rank == Rank.PRESENT and name == held[0].fragment
                    if asked or (not has_siblings and _is_missing_side(scan, held)):
                        return FragmentChoice(held[0].fragment, key, _from_elsewhere(scan, held))
                taken |= rank == Rank.PRESENT
        if not taken:
            break
    note = tr("{id} is taken, so {file} became {other}.", id=scan.fragment, file=scan.file, other=id_)
    return FragmentChoice(id_, note=note if id_ != scan.fragment else "")


def in_another_book(name: str, book: str, scans: Sequence[Scan]) -> bool:
    """Whether a bare number of one book has met the same number of another."""
    books = {book_key(scan.book) for scan in scans if scan.book}
    return bool(name[:1].isdigit() and book and books and book_key(book) not in books)


def _surely_one_bone(scan: Scan, name: str, rank: Rank, held: Sequence[Scan]) -> bool:
    """`7` in one folder is not `7` in another, but 合集7 is always the same bone."""
    same_book = scan.book and any(book_key(one.book) == book_key(scan.book) for one in held)
    same_place = same_book or any(one.origin == scan.origin for one in held)
    is_its_id = identity_key(name) in (
        identity_key(held[0].fragment),
        identity_key(scan.book + held[0].fragment),
    )
    if rank != Rank.FORMER and (cites_catalogue(name) or (same_place and is_its_id)):
        return True
    # A former id may have been a mistake, and any other alias a coincidence. They serve for a missing side.
    return bool(cites_catalogue(name) or same_place) and all(one.side != scan.side for one in held)


def _is_missing_side(scan: Scan, held: Sequence[Scan]) -> bool:
    """An obverse that lacks its reverse, and elsewhere that reverse by itself."""
    return bool(scan.side) and all(one.side not in ("", scan.side) for one in held)


def _from_elsewhere(scan: Scan, held: Sequence[Scan]) -> str:
    return tr("{file} was filed under {id}, from another folder.", file=scan.file, id=held[0].fragment)


def _revival(scan: Scan, held: Sequence[Scan]) -> str:
    if not held[0].removed:
        return ""
    return tr(
        "{id} is back with {file}, and with the verdicts that it had.", id=held[0].fragment, file=scan.file
    )


def _spellings(scan: Scan) -> Iterator[str]:
    yield scan.fragment
    path = PurePosixPath(scan.file)
    if scan.book and scan.fragment[:1].isdigit():
        yield scan.book + scan.fragment
    if "caption" in scan.metadata:
        yield f"{path.stem}-p{scan.page + 1}/{scan.fragment}"
    elif path.parent.name and not is_url(scan.file):
        yield f"{path.parent.name}/{scan.fragment}"
    yield from (f"{scan.fragment} ({number})" for number in count(2))
