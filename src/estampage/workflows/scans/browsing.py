"""Finding fragments by id, alias, metadata, book, or by what is doubtful about them."""

import re
from collections import Counter, defaultdict
from functools import cached_property
from itertools import compress
from typing import Literal

from estampage.collection import Collection, Fragment, Scan
from estampage.errors import EstampageError
from estampage.imaging.scale import odd_strokes
from estampage.names import book_key, book_of, fold, name_key, parse_name
from estampage.parallel import in_blocks, map_blocks
from estampage.progress import Progress, silent
from estampage.workflows.scans.outlines import scan_outlines

Doubt = Literal["outline", "scale", "assumed"]
Doubts = dict[Doubt, dict[str, str]]
"""For each kind of doubt, the reason under the key of each scan that has it."""


def scan_book(scan: Scan) -> str:
    """The key of the book that a scan was added to, or else of the one that its id starts with."""
    return book_key(scan.book) or book_of(scan.fragment)


class FragmentIndex:
    """The fragments at one revision of a collection, in natural order. Each index is built on first use."""

    def __init__(self, collection: Collection) -> None:
        self._collection, self.revision = collection, collection.revision
        self.fragments = sorted(collection.fragments(), key=lambda fragment: _natural(fragment.id))
        self._doubts: Doubts | None = None

    @cached_property
    def books(self) -> dict[str, int]:
        """How many fragments each book has."""
        return dict(Counter(book for books in self._books for book in books if book))

    def find(self, query: str = "", *, book: str = "", doubt: Doubt | None = None) -> list[Fragment]:
        """Those whose id or alias is `query` in any spelling, then those whose texts hold all its words."""
        places = self._matching(query.strip()) if query.strip() else list(range(len(self.fragments)))
        found = [self.fragments[place] for place in places if not book or book in self._books[place]]
        if doubt is None:
            return found
        doubtful = self.doubts()[doubt]
        return [fragment for fragment in found if any(scan.key in doubtful for scan in fragment.scans)]

    def doubts(self, progress: Progress = silent) -> Doubts:
        """What a person should look at. Scans that have no outline yet are outlined now."""
        if self._doubts is None:
            scans = [scan for fragment in self.fragments for scan in fragment.scans]
            self._doubts = _doubts(self._collection, scans, progress)
        return self._doubts

    def _matching(self, query: str) -> list[int]:
        names, words = {name_key(query), name_key(parse_name(query).id)}, fold(query).split()
        exact = [place for place, own in enumerate(self._names) if own & names]
        holding = (
            place
            for place, (own, text) in enumerate(zip(self._names, self._texts, strict=True))
            if all(word in text for word in words) or any(key.startswith(tuple(names - {""})) for key in own)
        )
        return list(dict.fromkeys([*exact, *holding]))

    @cached_property
    def _books(self) -> list[set[str]]:
        return [{scan_book(scan) for scan in fragment.scans} for fragment in self.fragments]

    @cached_property
    def _names(self) -> list[set[str]]:
        return [{name_key(name) for name in (one.id, *one.aliases)} for one in self.fragments]

    @cached_property
    def _texts(self) -> list[str]:
        return [
            fold("\n".join([one.id, *one.aliases, *books, *one.metadata.values()]))
            for one, books in zip(self.fragments, self._books, strict=True)
        ]


def _natural(id_: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(12), id_.casefold())


def _doubts(collection: Collection, scans: list[Scan], progress: Progress) -> Doubts:
    def examine(scan: Scan) -> tuple[Scan, str, float | None]:
        try:
            found = scan_outlines(collection, scan)
        except EstampageError as error:
            return scan, str(error), None
        return scan, found.doubt if found.outlines else "no piece was found", found.stroke_mm

    doubts: Doubts = {
        "outline": {},
        "scale": {scan.key: "a photograph has no natural size" for scan in scans if scan.unscaled},
        "assumed": {scan.key: "" for scan in scans if scan.dpi_source == "assumed"},
    }
    books: dict[tuple[str, str, float], dict[str, float]] = defaultdict(dict)
    done = 0
    for block in map_blocks(lambda block: [examine(scan) for scan in block], in_blocks(scans, 32)):
        for scan, doubt, stroke_mm in block:
            if doubt:
                doubts["outline"][scan.key] = doubt
            if stroke_mm and scan.dpi_source != "person":
                books[scan.origin, book_of(scan.fragment), scan.dpi][scan.key] = stroke_mm
        progress("Checking", done := done + len(block), len(scans))
    for widths in books.values():
        odd = compress(widths, odd_strokes(list(widths.values())))
        doubts["scale"] |= dict.fromkeys(odd, "the strokes suggest another scale")
    return doubts
