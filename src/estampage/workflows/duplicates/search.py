"""Searching a collection for duplicates: all of it, one book against all, or one picture."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from threadpoolctl import threadpool_limits

from estampage.collection import Collection, Scan
from estampage.duplicates.features import DuplicateMethod
from estampage.duplicates.polar import PolarMethod
from estampage.duplicates.scoring import Match, unexamined_score
from estampage.duplicates.search import examined_depth
from estampage.duplicates.tracing import crop_bone
from estampage.errors import EstampageError
from estampage.imaging.opening import open_picture
from estampage.messages import listing, tr
from estampage.models import shipped
from estampage.names import book_key, book_of
from estampage.progress import Progress, silent
from estampage.workflows.duplicates.candidates import DuplicateCandidate
from estampage.workflows.duplicates.indexing import index_scans
from estampage.workflows.duplicates.pairs import best_first, best_partners, store_pairs
from estampage.workflows.duplicates.partners import BlockSearch, search_places
from estampage.workflows.duplicates.results import DuplicateResults

MethodName = Literal["learned", "dhf"]

MAX_TOP = 1000


def duplicate_method(
    name: MethodName | None = None,
    *,
    network: Path | str | None = None,
    low: Sequence[str] = (),
    high: Sequence[str] = (),
    enhancement: Literal["stretch", "equalise"] | None = None,
) -> DuplicateMethod:
    """The method `learned` or `dhf`. The options are DHF's, and giving one chooses it."""
    options = bool(network or low or high or enhancement)
    if name not in (None, "learned", "dhf"):
        raise EstampageError(tr("There is no method {name}: choose learned or dhf.", name=name))
    if name == "learned" and options:
        raise EstampageError(tr("A network, its layers and the enhancement are options of the method dhf."))
    if name != "dhf" and not options:
        return PolarMethod()
    from estampage.duplicates.dhf import Dhf
    from estampage.duplicates.layers import LayeredNetwork

    own = network or low or high
    layers = LayeredNetwork(network or shipped("dhf.onnx"), low, high) if own else LayeredNetwork.shipped()
    return Dhf(layers, enhancement or "stretch")


def find_duplicates(
    collection: Collection,
    *,
    book: str | None = None,
    method: MethodName | DuplicateMethod | None = "learned",
    top: int = 50,
    scheduler: str = "",
    progress: Progress = silent,
) -> DuplicateResults:
    """Look for every scan, or those of one `book`, among the scans of other fragments, and store the result.

    Nothing is worked out twice, so an interrupted search goes on. `scheduler` is the address of a Dask
    cluster. Raises `EstampageError` for a book or a method that does not exist.
    """
    chosen = _checked(method, top)
    in_book = _scans_of_book(collection, book) if book else None
    # Every core already has a worker, and the matrices are small: more threads only wait for each other.
    with threadpool_limits(1, "blas"):
        indexed = index_scans(collection, chosen, scheduler=scheduler, progress=progress)
        counts = indexed.point_counts
        places = [
            place
            for place, scan in enumerate(indexed.scans)
            if counts[place] and (in_book is None or scan.key in in_book)
        ]
        pairs, usual, proposed = search_places(collection, indexed, places, top, scheduler, progress)
    searched = [indexed.scans[place].key for place in places]
    store_pairs(collection, chosen.key, pairs[usual], searched if book else None)
    blank = sorted(
        (indexed.scans[place] for place in np.flatnonzero(counts == 0)), key=lambda scan: scan.label
    )
    keys = [scan.key for scan in indexed.scans]
    return DuplicateResults(
        collection, best_first(pairs), top, searched, proposed, keys, blank, indexed.unreadable
    )


def find_picture(
    collection: Collection,
    path: Path | str,
    *,
    method: MethodName | DuplicateMethod | None = "learned",
    top: int = 50,
    scheduler: str = "",
    progress: Progress = silent,
    notify: Callable[[str], None] = lambda _: None,
) -> list[DuplicateCandidate]:
    """Is this picture's bone already in the collection? Its best partners; the picture is not added.

    `notify` is told of each scan that cannot be opened. Raises `EstampageError` if the picture shows no bone.
    """
    chosen, path = _checked(method, top), Path(path)
    if (crop := crop_bone(open_picture(path).grey)) is None:
        raise EstampageError(tr("No bone was found in {path}.", path=path))
    with threadpool_limits(1, "blas"):
        indexed = index_scans(collection, chosen, scheduler=scheduler, progress=progress)
        for _, reason in indexed.unreadable:
            notify(reason)
        if indexed.files is None:
            return []
        features = chosen.describe(crop)
        search = BlockSearch.of(collection, indexed, top, examined_depth(len(features.points)))
        shortlist = search.retrieve(features, ())
        _, matches = search.verify("", lambda: features, shortlist, {})
    picture = Scan("", fragment=path.stem, original="", file=str(path), dpi=1.0)
    found = []
    for row, (place, votes) in enumerate(zip(shortlist.scans, shortlist.votes.tolist(), strict=True)):
        match = Match.from_numbers(matches[row]) if row in matches else None
        score = match.score if match else unexamined_score(votes)
        found.append(DuplicateCandidate(picture, indexed.scans[place], score, match))
    return best_partners(found, top)


def _checked(method: MethodName | DuplicateMethod | None, top: int) -> DuplicateMethod:
    if not 1 <= top <= MAX_TOP:
        raise EstampageError(tr("The number of partners must be from 1 to {limit}.", limit=MAX_TOP))
    return duplicate_method(method) if method is None or isinstance(method, str) else method


def _scans_of_book(collection: Collection, book: str) -> set[str]:
    """Their keys. A scan with no book of its own belongs to that which its id names."""
    books = defaultdict(list)
    for scan in collection.scans():
        books[book_key(scan.book) or book_of(scan.fragment)].append(scan)
    if not (book_key(book) and book_key(book) in books):
        titles = listing(sorted(scans[0].book or key for key, scans in books.items() if key))
        raise EstampageError(
            tr(
                "No fragment belongs to the book {book}. The books are: {titles}.",
                book=book,
                titles=titles or "–",
            )
        )
    return {scan.key for scan in books[book_key(book)]}
