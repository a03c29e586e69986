"""The signs on a collection's scans: the machine's draft, with what people typed and corrected laid over it.

Boxes that the detector found are cache. Each sign that a person touched is a decision, and hides any found
box in its place, so that reading again, with any model or catalogue, changes nothing that a person did.
A scan that was read once stays read: if anything that its reading depends on changes, it is read again.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import astuple
from functools import cache, cached_property
from itertools import starmap
from typing import Any

import numpy as np

from estampage.collection import Collection, Scan, kinds
from estampage.collection.cache import Key, Shelf, pack_json
from estampage.collection.kinds.signs import SignValue
from estampage.collection.outlines import outline_stamps, scan_outlines
from estampage.errors import EstampageError
from estampage.messages import tr
from estampage.parallel import in_blocks, map_on_workers
from estampage.progress import Progress, silent
from estampage.signs.finding import FoundSigns, models_key
from estampage.signs.identification import Candidate
from estampage.signs.order import reading_order
from estampage.texts.transcription import split_inscriptions
from estampage.workflows.signs.drafting import Inputs, ReadingJob, SignDraft, draft, draft_all, place_signs
from estampage.workflows.signs.marks import READING_VERSION, mark_read, read_keys, readers_key
from estampage.workflows.signs.naming import load_namer
from estampage.workflows.signs.results import Inscription, ScanSign, boxes_of, inscriptions_of
from estampage.workflows.signs.results import transcription as transcription
from estampage.workflows.signs.settings import Choices

SCANS_PER_JOB = 8
WORTH_PROCESSES = 300
"""Fewer scans than this are read in threads, sooner than processes would start."""


def _pack_found(found: FoundSigns) -> bytes:
    scores = np.column_stack([found.confidences, found.broken, found.vectors]).astype("<f2")
    return pack_json(found.boxes_px.astype(int).tolist()) + b"\n" + scores.tobytes()


def _unpack_found(packed: bytes) -> FoundSigns:
    boxes, _, rest = packed.partition(b"\n")
    boxes_px = np.reshape(json.loads(boxes), (-1, 4))
    scores = np.frombuffer(rest, "<f2").reshape(len(boxes_px), -1) if rest else np.empty((0, 2))
    return FoundSigns(boxes_px, scores[:, 0], scores[:, 1], scores[:, 2:])


def _pack_signs(signs: list[ScanSign]) -> bytes:
    ranked = ([list(vars(one).values()) for one in sign.candidates] for sign in signs)
    return pack_json([{**vars(sign), "candidates": own} for sign, own in zip(signs, ranked, strict=True)])


def _unpack_signs(packed: bytes) -> list[ScanSign]:
    def unpack(polygon_px: Any, candidates: Any, typed_at: Any, **others: Any) -> ScanSign:
        return ScanSign(
            polygon_px=tuple(map(tuple, polygon_px)),
            candidates=tuple(starmap(Candidate, candidates)),
            typed_at=tuple(typed_at),
            **others,
        )

    return [unpack(**fields) for fields in json.loads(packed)]


FOUND = Shelf("signs-found", 1, _pack_found, _unpack_found, per_scan=True, flushed=False)
READ = Shelf("signs-read", READING_VERSION, _pack_signs, _unpack_signs, per_scan=True, flushed=False)
VECTORS = Shelf[np.ndarray](
    "sign-vectors",
    1,
    np.ndarray.tobytes,
    lambda packed: np.frombuffer(packed, "<f2"),
    per_scan=True,
    flushed=False,
)


class Readings:
    """The readings of some scans, taken from the cache where they are current.

    With `detect`, scans that were never read are read too. Else those have only what people drew.
    """

    def __init__(self, collection: Collection, scans: Sequence[Scan], *, detect: bool = False) -> None:
        self._collection, self._choices = collection, Choices(collection)
        self._found = collection.cache.open(FOUND, models_key())
        self._read = collection.cache.open(READ, readers_key())
        self._vectors = collection.cache.open(VECTORS, readers_key())
        self._were_read = read_keys(collection, [scan.key for scan in scans])
        self._detected = {scan.key for scan in scans} if detect else self._were_read
        self._decided: dict[str, dict[str, SignValue]] = defaultdict(dict)
        self._orders: dict[str, list[list[str]]] = {}
        for one in collection.log.about((scan.key for scan in scans), [kinds.SIGN, kinds.SIGN_ORDER]):
            if one.kind == kinds.SIGN.name:
                self._decided[one.key][one.item] = one.value
            else:
                self._orders[one.key] = one.value
        self.scans = [scan for scan in scans if scan.key in self._detected or scan.key in self._decided]
        """Those that may have signs."""

    @cached_property
    def keys(self) -> dict[str, Key]:
        """For each of `scans`, a key that names all that its reading depends on."""
        found, settings = self._found_keys, cache(astuple)
        return {
            scan.key: Key.of(
                scan.key, found.get(scan.key), settings(own.settings), own.decided, own.order, own.typed
            )
            for scan in self.scans
            for own in [self._inputs(scan)]
        }

    def signs(
        self, scans: Sequence[Scan] | None = None, progress: Progress = silent, scheduler: str = ""
    ) -> Iterator[tuple[Scan, list[ScanSign] | EstampageError]]:
        """Each of `scans`, or of some of them, in order. One that cannot be read comes with its error."""
        scans = self.scans if scans is None else scans
        failures = self.bring_up_to_date(scans, progress, scheduler)
        for block in in_blocks(scans, 2000):
            stored = self._read.get_many(self.keys[scan.key] for scan in block)
            for scan in block:
                if scan.key not in stored and scan.key not in failures:  # damaged meanwhile
                    failures |= self._draft([scan], silent, "")
                    stored |= self._read.get_many([self.keys[scan.key]])
                yield scan, failures.get(scan.key) or stored.get(scan.key, [])

    def of(self, scan: Scan) -> list[ScanSign]:
        """Raises `EstampageError` if the scan cannot be read."""
        if scan.key not in self.keys:
            return []
        stored = self._read.get(self.keys[scan.key]) if self._is_marked(scan) else None
        return self._draft_one(scan).signs if stored is None else stored

    def vectors(self) -> Iterator[tuple[Scan, np.ndarray]]:
        """For each scan that can be read, the vectors of its signs in reading order, end to end."""
        failures = self.bring_up_to_date(self.scans, silent, "")
        for block in in_blocks([scan for scan in self.scans if scan.key not in failures], 2000):
            stored = self._vectors.get_many(self.keys[scan.key] for scan in block)
            for scan in block:
                yield scan, stored[scan.key] if scan.key in stored else self._draft_one(scan).vectors.ravel()

    def placed(self, scan: Scan) -> list[ScanSign]:
        """Where a scan's signs are, with no readings but people's: in their order, then in columns."""
        found = self._found.get(self._found_keys[scan.key]) if scan.key in self._detected else None
        if found is None and scan.key in self._detected:
            found = self._draft_one(scan).detected
        signs = {sign.id: sign for sign, _ in place_signs(scan, found, self._decided.get(scan.key, {}))}
        first = [signs.pop(id_) for line in self._orders.get(scan.key, ()) for id_ in line if id_ in signs]
        rest = list(signs.values())
        return first + [rest[place] for column in reading_order(boxes_of(rest)) for place in column]

    @cached_property
    def _found_keys(self) -> dict[str, Key]:
        scans = [scan for scan in self.scans if scan.key in self._detected]
        outlines = outline_stamps(self._collection, scans)
        return {
            scan.key: Key.of(scan.key, self._choices.of(scan).oracle and [outlines[scan.key], scan.unscaled])
            for scan in scans
        }

    @cached_property
    def _typed(self) -> dict[str, list[str]]:
        """The typed inscriptions of each scan's side, by scan key."""
        fragments = self._collection.fragments({scan.fragment_key for scan in self.scans})
        return {
            scan.key: split_inscriptions(one.side(scan.side).transcription)
            for one in fragments
            for scan in one.scans
        }

    def _inputs(self, scan: Scan) -> Inputs:
        decided, order = self._decided.get(scan.key, {}), self._orders.get(scan.key, [])
        return Inputs(self._choices.of(scan), decided, order, self._typed.get(scan.key, []))

    def _is_marked(self, scan: Scan) -> bool:
        return scan.key in self._were_read or scan.key not in self._detected

    def bring_up_to_date(
        self, scans: Sequence[Scan], progress: Progress, scheduler: str
    ) -> dict[str, EstampageError]:
        """Read those of `scans` whose readings are not current. Returns the errors, by scan key."""
        stale = {key.subject for key in self._read.missing(self.keys[scan.key] for scan in scans)}
        wanted = [scan for scan in scans if scan.key in stale or not self._is_marked(scan)]
        return self._draft(wanted, progress, scheduler) if wanted else {}

    def _draft(self, scans: Sequence[Scan], progress: Progress, scheduler: str) -> dict[str, EstampageError]:
        """Read and store these scans, and return the errors of those that cannot be read."""
        failures: dict[str, EstampageError] = {}
        for settings in {self._choices.of(scan) for scan in scans}:
            load_namer(self._collection.folder.absolute(), settings)  # once, before every worker wants it
        blocks = in_blocks(scans, SCANS_PER_JOB if len(scans) > 8 * SCANS_PER_JOB else 1)
        jobs = (self._jobs(block) for block in blocks)
        results = map_on_workers(
            draft_all, jobs, scheduler=scheduler, worth_processes=len(scans) >= WORTH_PROCESSES
        )
        done = 0
        for block, drafts in zip(blocks, results, strict=True):
            outcomes = list(zip(block, drafts, strict=True))
            failures |= {scan.key: one for scan, one in outcomes if isinstance(one, EstampageError)}
            self._store([(scan, one) for scan, one in outcomes if isinstance(one, SignDraft)])
            progress(tr("Reading"), done := done + len(block), len(scans))
        return failures

    def _draft_one(self, scan: Scan) -> SignDraft:
        (job,) = self._jobs([scan])
        if isinstance(job, EstampageError):
            raise job
        self._store([(scan, drafted := draft(job))])
        return drafted

    def _jobs(self, scans: Sequence[Scan]) -> list[ReadingJob | EstampageError]:
        keys, folder = self._found_keys, self._collection.folder.absolute()
        found = self._found.get_many(keys[scan.key] for scan in scans if scan.key in keys)
        jobs: list[ReadingJob | EstampageError] = []
        for scan in scans:
            inputs, outlines_px = self._inputs(scan), None
            try:
                if scan.key in keys and scan.key not in found:
                    outlines = (
                        scan_outlines(self._collection, scan).outlines if inputs.settings.oracle else ()
                    )
                    outlines_px = [outline.points_mm / scan.mm_per_px for outline in outlines]
            except EstampageError as error:
                jobs.append(error)
                continue
            original = self._collection.original_path(scan.original).absolute()
            jobs.append(ReadingJob(scan, folder, original, inputs, found.get(scan.key), outlines_px))
        return jobs

    def _store(self, drafts: Sequence[tuple[Scan, SignDraft]]) -> None:
        self._found.put({self._found_keys[scan.key]: one.detected for scan, one in drafts if one.detected})
        self._vectors.put({self.keys[scan.key]: one.vectors.astype("<f2") for scan, one in drafts})
        self._read.put({self.keys[scan.key]: one.signs for scan, one in drafts})
        if new := [scan.key for scan, _ in drafts if not self._is_marked(scan)]:
            mark_read(self._collection, new)
            self._were_read.update(new)


def scan_signs(collection: Collection, scan: Scan) -> list[ScanSign]:
    """A scan's signs in reading order. Until it is read, only those that a person drew."""
    scan = collection.scan(scan.key)
    return Readings(collection, [scan]).of(scan)


def scan_inscriptions(collection: Collection, scan: Scan) -> list[Inscription]:
    return inscriptions_of(scan_signs(collection, scan))


def scan_sign(collection: Collection, scan: Scan, sign_id: str) -> ScanSign:
    return pick_signs(scan_signs(collection, scan), [sign_id], scan)[0]


def placed_signs(collection: Collection, scan: Scan) -> list[ScanSign]:
    """Where a scan's signs are, with no readings but people's. It is quicker than `scan_signs`."""
    scan = collection.scan(scan.key)
    return Readings(collection, [scan]).placed(scan)


def read_scans(
    collection: Collection, scans: Sequence[Scan], progress: Progress = silent, *, scheduler: str = ""
) -> Iterator[tuple[Scan, list[ScanSign] | EstampageError]]:
    """Read many scans, on all cores or on a Dask cluster. One that cannot be opened comes with its error."""
    return Readings(collection, scans, detect=True).signs(None, progress, scheduler)


def all_readings(collection: Collection) -> Readings:
    """Of every scan that was read or drawn on, in order of id."""
    keys = read_keys(collection)
    keys |= {one.key for one in collection.decisions(kinds.SIGN)}
    return Readings(collection, list(collection.scans_by_key(keys).values()))


def pick_signs(signs: Sequence[ScanSign], ids: Sequence[str], scan: Scan) -> list[ScanSign]:
    """Those of a scan's signs that have these ids. Raises `EstampageError` if one is not there."""
    by_id = {sign.id: sign for sign in signs}
    if missing := [id_ for id_ in ids if id_ not in by_id]:
        raise EstampageError(tr("There is no sign {sign} on {scan}.", sign=missing[0], scan=scan.label))
    return [by_id[id_] for id_ in ids]
