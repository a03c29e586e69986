"""Read a collection, a book or a fragment, and give the result."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from estampage.collection import Collection, Scan
from estampage.errors import EstampageError
from estampage.messages import tr
from estampage.names import book_key
from estampage.progress import Progress, silent
from estampage.signs.encoder import EMBEDDING
from estampage.workflows.scans.browsing import scan_book
from estampage.workflows.signs.reading import Readings
from estampage.workflows.signs.results import Inscription, ScanSign, inscriptions_of


@dataclass(frozen=True, eq=False)
class ReadScans:
    """Iterating gives each scan with its inscriptions. Do so while the collection is open."""

    scans: list[Scan]
    failures: list[tuple[Scan, EstampageError]]
    """The scans that could not be read."""
    _collection: Collection
    _readings: Readings

    def __iter__(self) -> Iterator[tuple[Scan, list[Inscription]]]:
        return ((scan, inscriptions_of(signs)) for scan, signs in self._signs())

    def count_signs(self) -> int:
        """Count the signs of all the scans, which is far quicker than iterating."""
        return sum(vectors.size for _, vectors in self._readings.vectors()) // EMBEDDING

    def write_table(self, path: str | Path) -> None:
        """A row for each sign, with its inscription and position."""
        from estampage.workflows.signs.reports import write_signs_table

        write_signs_table(path, self._signs())

    def write_report(self, path: str | Path) -> None:
        """Each sign's picture over its reading, as HTML."""
        from estampage.workflows.signs.reports import write_signs_report

        write_signs_report(path, self._collection, self._signs())

    def _signs(self) -> Iterator[tuple[Scan, list[ScanSign]]]:
        return ((scan, signs) for scan, signs in self._readings.signs(self.scans) if isinstance(signs, list))


def read_signs(
    collection: Collection, id_: str = "", *, book: str = "", scheduler: str = "", progress: Progress = silent
) -> ReadScans:
    """Detect, name and order the signs of every scan, or of one fragment or book. Finished work is skipped.

    `scheduler` is the address of a Dask cluster whose workers see the collection under the same path.
    """
    scans = scans_to_read(collection, id_, book)
    readings = Readings(collection, scans, detect=True)
    failed = readings.compute(progress, scheduler)
    failures = [(scan, failed[scan.key]) for scan in scans if scan.key in failed]
    return ReadScans([scan for scan in scans if scan.key not in failed], failures, collection, readings)


def scans_to_read(collection: Collection, id_: str = "", book: str = "") -> list[Scan]:
    """Raises `EstampageError` if there is no such fragment or book."""
    scans = list(collection.scans_named(id_)) if id_ else collection.scans()
    if book and not (scans := [scan for scan in scans if scan_book(scan) == book_key(book)]):
        raise EstampageError(tr("The collection has no scan of the book {book}.", book=book))
    return scans
