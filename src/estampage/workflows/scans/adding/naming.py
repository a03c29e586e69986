"""Which fragment a new scan belongs to: it joins one only as a further side of the same number."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import PurePosixPath

from estampage.collection import Collection, Fragment, Scan
from estampage.collection.describing import Rank
from estampage.exchange.downloads import is_url
from estampage.messages import tr
from estampage.names import Side, book_key, cites_catalogue, name_in_book, parse_name, side_or_obverse
from estampage.workflows.scans.adding.entries import Entry
from estampage.workflows.scans.identity import books_of, claims_in_book, in_another_book


@dataclass(frozen=True)
class FragmentChoice:
    """The fragment for a scan: one that is there, by its `key`, or else a new one with this `id`."""

    id: str
    key: str = ""
    note: str = ""
    """What a person should be told, where it was a matter of judgement."""
    doubtful: bool = False
    """Another fragment has its name, and may be the same bone."""


class FragmentChooser:
    """Chooses the fragments for the new scans of one `add`."""

    def __init__(self, collection: Collection, entries: Sequence[Entry]) -> None:
        self._collection = collection
        self._sides_of_id: dict[tuple[str, str], set[Side]] = defaultdict(set)
        self._sides_of_folder: dict[str, set[Side]] = defaultdict(set)
        for entry in entries:
            id_, side = _stated_name(entry)
            self._sides_of_id[entry.origin, id_].add(side)
            self._sides_of_folder[entry.origin].add(side)
        self._origins: dict[str, str] = {}
        self._last_copy: dict[str, int] = {}

    def meet(self, scan: Scan, origin: str) -> None:
        """Note where a known scan now lies, since its folder may have moved."""
        self._origins[scan.key] = origin

    def is_unmarked_namesake(self, entry: Entry) -> bool:
        """Tell whether a file names no side, beside a marked obverse that has the better right to its id."""
        id_, side = _stated_name(entry)
        return not side and "obverse" in self._sides_of_id[entry.origin, id_]

    def choose(self, entry: Entry, scan: Scan, on_page: Sequence[Scan]) -> FragmentChoice:
        """Find the fragment for a new scan, or a free id for it. `on_page` are the scans of its picture."""
        holders: list[Fragment] = []
        for id_ in self._spellings(scan):
            claims = claims_in_book(self._collection, id_, scan.book)
            named = self._collection.fragments(key for key, rank in claims.items() if rank <= Rank.FORMER)
            holders += [
                one for one in named if one not in holders and not in_another_book(id_, scan.book, one)
            ]
            if Rank.PRESENT not in claims.values():
                break
        lacking = [one for one in holders if scan.view not in {other.view for other in one.scans}]
        if scan.side and "obverse" in self._sides_of_id[entry.origin, _stated_name(entry)[0]]:
            # Catalogues mark every side of a number or none, so the marked obverse is this one's.
            lacking = [one for one in lacking if not _has_only_unmarked(one, scan.medium)]
        beside = [one for one in lacking if any(self._is_beside(other, scan) for other in one.scans)]
        if len(beside) > 1:  # One folder often has each picture in two formats.
            beside = [one for one in beside if _suffix(scan) in map(_suffix, one.scans)]
        if len(beside) == 1:
            return FragmentChoice(beside[0].id, beside[0].key)
        if len(holders) == len(lacking) == 1 and self._lacks_its_siblings(holders[0], entry, scan, on_page):
            (fragment,) = holders
            if _is_sure_number(fragment, entry, scan):
                return FragmentChoice(fragment.id, fragment.key)
            if self._is_missing_side(fragment, entry, scan):
                note = tr("{file} was filed under {id}, from another folder.", file=scan.file, id=fragment.id)
                return FragmentChoice(fragment.id, fragment.key, note)
        if id_ == scan.fragment:
            return FragmentChoice(id_)
        note = tr("{id} is taken, so {file} became {other}.", id=scan.fragment, file=scan.file, other=id_)
        return FragmentChoice(id_, note=note, doubtful=bool(holders))

    def _is_beside(self, other: Scan, scan: Scan) -> bool:
        """Tell whether two scans come from one folder, page or manifest."""
        return scan.origin in (other.origin, self._origins.get(other.key))

    def _lacks_its_siblings(
        self, fragment: Fragment, entry: Entry, scan: Scan, on_page: Sequence[Scan]
    ) -> bool:
        """Tell whether all that came with a scan under its name fits a fragment."""
        sides = {one.side for one in on_page if one.fragment == scan.fragment}
        sides |= set() if scan.region_px else self._sides_of_id[entry.origin, _stated_name(entry)[0]]
        views = {(side_or_obverse(side), scan.medium) for side in sides}
        return not any(one.view in views for one in fragment.scans)

    def _is_missing_side(self, fragment: Fragment, entry: Entry, scan: Scan) -> bool:
        """Tell whether a marked side lacks only its partner: on another page, or in a folder of reverses."""
        if not (scan.side and all(one.side not in ("", scan.side) for one in fragment.scans)):
            return False
        if "caption" in scan.metadata:
            return any(one.batch == scan.batch for one in fragment.scans)
        # A manifest is one object, whatever its label.
        return "manifest" not in scan.metadata and self._sides_of_folder[entry.origin] == {scan.side}

    def _spellings(self, scan: Scan) -> Iterator[str]:
        """Give the ids that a scan may have, the best first."""
        name, path = name_in_book(scan.fragment, scan.book), PurePosixPath(scan.file)
        yield from dict.fromkeys([scan.fragment, name])
        if not cites_catalogue(name):
            if "caption" in scan.metadata:
                yield f"{path.stem}-p{scan.page + 1}/{scan.fragment}"
            elif path.parent.name and not is_url(scan.file):
                yield f"{path.parent.name}/{scan.fragment}"
        # Counting on from the last keeps a thousand manifests with one label from taking quadratic time.
        for copy in count(max(2, self._last_copy.get(name, 2) - 1)):
            self._last_copy[name] = copy
            yield f"{name} ({copy})"


def _is_sure_number(fragment: Fragment, entry: Entry, scan: Scan) -> bool:
    """Tell whether a scan's name means this fragment in whatever folder it lies. A bare `7` does not."""
    by_table = "fragment" in entry.stated and "caption" not in scan.metadata
    name = name_in_book(scan.fragment, scan.book)
    is_its_id = name == name_in_book(fragment.id, scan.book)
    return (
        cites_catalogue(name)
        or not fragment.scans
        or (is_its_id and (by_table or book_key(scan.book) in books_of(fragment)))
    )


def _has_only_unmarked(fragment: Fragment, medium: str) -> bool:
    """Tell whether a fragment has scans in a medium, and none of them names its side."""
    return {scan.side for scan in fragment.scans if scan.medium == medium} == {""}


def _stated_name(entry: Entry) -> tuple[str, Side]:
    """Return the id and the side that a file's row or name gives."""
    named = parse_name(entry.name)
    return entry.stated.get("fragment", named.id), entry.stated.get("side", named.side)


def _suffix(scan: Scan) -> str:
    return PurePosixPath(scan.file).suffix.lower()
