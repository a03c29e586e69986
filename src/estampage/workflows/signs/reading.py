"""The signs on a collection's scans: the machine's draft, with what people typed and corrected laid over it.

Boxes that the detector found are cache. Each sign that a person touched is a decision, and hides any found
box in its place, so that reading again, with any model or catalogue, changes nothing that a person did.
A scan that was read once stays read: if anything that its reading depends on changes, it is read again.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from estampage.cache import Results
from estampage.collection import Collection, Scan, kinds
from estampage.errors import EstampageError
from estampage.messages import tr
from estampage.progress import Progress, silent
from estampage.signs.order import reading_order
from estampage.workflows.signs.drafting import place_signs
from estampage.workflows.signs.naming import load_namer
from estampage.workflows.signs.requested import request_reading, requested_scans
from estampage.workflows.signs.results import Inscription, ScanSign, boxes_of, inscriptions_of
from estampage.workflows.signs.results import transcription as transcription
from estampage.workflows.signs.settings import Choices
from estampage.workflows.signs.stages import FOUND, READING, Reading, corrections, first_reading


class Readings:
    """The readings of those of some scans that may have signs: that were read, or that people drew on.

    With `detect`, all of them are read.
    """

    def __init__(self, collection: Collection, scans: Sequence[Scan], *, detect: bool = False) -> None:
        if not detect:
            requested = requested_scans(collection)
            drawn, _ = corrections(collection, [scan for scan in scans if scan.key not in requested])
            scans = [scan for scan in scans if scan.key in requested or scan.key in drawn]
        self.scans, self._collection, self._detect = scans, collection, detect
        self._results = Results(collection, scans, first_reading(lambda _: detect))
        self.stamps = self._results.stamps[READING.name]
        """For the key of each of `scans`, a stamp that changes whenever its reading may."""

    def compute(
        self, progress: Progress = silent, scheduler: str = "", *, remember: bool = True
    ) -> dict[str, EstampageError]:
        """Read the scans whose readings are not stored, and return the errors by scan key.

        Unless told not to `remember`, those that `detect` brought in count as read from now on.
        """
        if missing := self._results.missing(READING):
            choices = Choices(self._collection)
            for settings in {choices.of(scan) for scan in self.scans if scan.key in missing}:
                load_namer(
                    self._collection.folder.absolute(), settings
                )  # Once, before every thread wants it.
        try:
            self._results.compute(progress, scheduler)
        finally:  # What was read before a stop stays read.
            if self._detect and remember:
                request_reading(self._collection, self.stamps.keys() - self._results.missing(READING))
        return self._results.failures

    def signs(
        self, scans: Sequence[Scan] | None = None
    ) -> Iterator[tuple[Scan, list[ScanSign] | EstampageError]]:
        """Yield each of `scans`, or of some of them, with its signs or its error. `compute` first."""
        for scan, reading in self._results.values(READING, scans):
            yield scan, reading.signs if isinstance(reading, Reading) else reading

    def of(self, scan: Scan) -> list[ScanSign]:
        """Return one scan's signs. Raises `EstampageError` if it cannot be read."""
        return self._results.value(READING, scan).signs if scan.key in self.stamps else []

    def vectors(self) -> Iterator[tuple[Scan, np.ndarray]]:
        """Yield each scan that can be read with its `Reading.vectors`. `compute` first."""
        return (
            (scan, one.vectors) for scan, one in self._results.values(READING) if isinstance(one, Reading)
        )


def scan_signs(collection: Collection, scan: Scan) -> list[ScanSign]:
    """Return a scan's signs in reading order. Until it is read, only those that a person drew."""
    scan = collection.scan(scan.key)
    return Readings(collection, [scan]).of(scan)


def scan_inscriptions(collection: Collection, scan: Scan) -> list[Inscription]:
    return inscriptions_of(scan_signs(collection, scan))


def scan_sign(collection: Collection, scan: Scan, sign_id: str) -> ScanSign:
    return pick_signs(scan_signs(collection, scan), [sign_id], scan)[0]


def placed_signs(collection: Collection, scan: Scan) -> list[ScanSign]:
    """Return where a scan's signs are, with no readings but people's: in their order, then in columns.

    It is quicker than `scan_signs`.
    """
    scan = collection.scan(scan.key)
    found = FOUND.value(collection, scan) if scan.key in requested_scans(collection) else None
    decided, orders = corrections(collection, [scan])
    signs = {sign.id: sign for sign, _ in place_signs(scan, found, decided.get(scan.key, {}))}
    first = [signs.pop(id_) for line in orders.get(scan.key, ()) for id_ in line if id_ in signs]
    rest = list(signs.values())
    return first + [rest[place] for column in reading_order(boxes_of(rest)) for place in column]


def read_scans(
    collection: Collection, scans: Sequence[Scan], progress: Progress = silent, *, scheduler: str = ""
) -> Iterator[tuple[Scan, list[ScanSign] | EstampageError]]:
    """Read many scans, on all cores or on a Dask cluster. One that cannot be opened comes with its error."""
    readings = Readings(collection, scans, detect=True)
    readings.compute(progress, scheduler)
    return readings.signs()


def all_readings(collection: Collection) -> Readings:
    """Return the computed readings of every scan that was read or drawn on, in order of id."""
    keys = requested_scans(collection) | {one.key for one in collection.decisions(kinds.SIGN)}
    readings = Readings(collection, list(collection.scans_by_key(keys).values()))
    readings.compute()
    return readings


def pick_signs(signs: Sequence[ScanSign], ids: Sequence[str], scan: Scan) -> list[ScanSign]:
    """Pick those of a scan's signs that have these ids. Raises `EstampageError` if one is not there."""
    by_id = {sign.id: sign for sign in signs}
    if missing := [id_ for id_ in ids if id_ not in by_id]:
        raise EstampageError(tr("There is no sign {sign} on {scan}.", sign=missing[0], scan=scan.label))
    return [by_id[id_] for id_ in ids]
