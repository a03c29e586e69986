"""Searching a collection for duplicates: all of it, one book against all, or one picture."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from estampage.cache import Key
from estampage.collection import Collection, Scan
from estampage.collection.requests import record_request, requests
from estampage.duplicates.features import DuplicateMethod
from estampage.duplicates.scoring import unexamined_score
from estampage.duplicates.tracing import crop_bone
from estampage.errors import EstampageError
from estampage.imaging.opening import open_picture
from estampage.messages import listing, tr
from estampage.names import book_key
from estampage.progress import Progress, silent
from estampage.workflows.duplicates.candidates import DuplicateCandidate
from estampage.workflows.duplicates.indexing import index_scans
from estampage.workflows.duplicates.methods import MethodName, duplicate_method, method_options
from estampage.workflows.duplicates.pairs import best_first, best_partners
from estampage.workflows.duplicates.partners import Searcher, search_scans
from estampage.workflows.duplicates.results import DuplicateResults
from estampage.workflows.duplicates.stored import load_pairs, requested_method, searched_as_it_is, store_pairs
from estampage.workflows.scans.browsing import scan_book

MAX_TOP = 1000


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
    earlier = load_pairs(collection, progress) if book else None
    indexed, found = search_scans(collection, chosen, in_book, top, scheduler, progress)
    searched, pairs, options = list(found.proposed), found.pairs[found.usual], method_options(chosen)
    if not book:
        record_request(collection, "duplicates", "", options, supersedes=lambda _: True)
        store_pairs(collection, pairs, whole=indexed)
    # A book that is searched by another method than the stored pairs were leaves them as they are.
    elif all(one["options"] == options for one in requests(collection, "duplicates")):
        record_request(collection, "duplicates", f"book {book_key(book)}", options)
        if earlier is not None:
            pairs = np.concatenate([pairs, earlier[~np.isin(earlier["a"][:, 0], np.array(searched, "S16"))]])
        store_pairs(collection, pairs, whole=None)
    blank = [indexed.scans[place] for place in np.flatnonzero(indexed.point_counts == 0)]
    blank.sort(key=lambda scan: scan.label)
    keys = [scan.key for scan in indexed.scans]
    return DuplicateResults(
        collection, best_first(found.pairs), top, searched, found.proposed, keys, blank, indexed.unreadable
    )


def check_duplicates(collection: Collection, *, scheduler: str = "", progress: Progress = silent) -> None:
    """Search all scans by the method last asked for, unless the collection is as it was at such a search."""
    if not searched_as_it_is(collection):
        method = requested_method(collection)
        find_duplicates(collection, method=method, scheduler=scheduler, progress=progress)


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
        searcher = Searcher.of(collection, indexed, top, len(features.points))
        shortlist = searcher.retrieve(features, ())
        examined = searcher.verify(Key("", ""), lambda: features, shortlist)
    matches = {one.row: one.unpacked() for one in examined}
    picture = Scan("", fragment=path.stem, original="", file=str(path), dpi=1.0)
    found = []
    for row, (place, votes) in enumerate(zip(shortlist.scans, shortlist.votes.tolist(), strict=True)):
        match = matches.get(row)
        score = match.score if match else unexamined_score(votes)
        found.append(DuplicateCandidate(picture, indexed.scans[place], score, match))
    return best_partners(found, top)


def _checked(method: MethodName | DuplicateMethod | None, top: int) -> DuplicateMethod:
    if not 1 <= top <= MAX_TOP:
        raise EstampageError(tr("The number of partners must be from 1 to {limit}.", limit=MAX_TOP))
    return duplicate_method(method) if method is None or isinstance(method, str) else method


def _scans_of_book(collection: Collection, book: str) -> set[str]:
    """Return the keys of a book's scans. Raises `EstampageError` if it has none."""
    books = defaultdict(list)
    for scan in collection.scans():
        books[scan_book(scan)].append(scan)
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
