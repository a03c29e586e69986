"""The two stages of a reading: finding a scan's signs, and naming and ordering them."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import starmap
from typing import Any

import numpy as np

from estampage.cache import Job, Stage, pack_json
from estampage.collection import Collection, Scan, kinds
from estampage.collection.kinds.signs import SignValue
from estampage.collection.outlines import OUTLINES, PICTURE
from estampage.messages import tr_later
from estampage.parallel import MAX_PROCESSES
from estampage.signs.finding import FoundSigns, find_signs, models_key
from estampage.signs.identification import Candidate
from estampage.signs.photographs import find_photographed_signs
from estampage.texts.transcription import split_inscriptions
from estampage.workflows.signs.drafting import Inputs, draft
from estampage.workflows.signs.requested import READING_VERSION, readers_stamp, requested_scans
from estampage.workflows.signs.results import ScanSign
from estampage.workflows.signs.settings import Choices


@dataclass(frozen=True, eq=False)
class Reading:
    """A scan's signs. They are unpacked only when asked for, since a search by picture needs none of them."""

    packed_signs: bytes
    vectors: np.ndarray
    """The shipped encoder's vectors of the signs in reading order, end to end."""

    @cached_property
    def signs(self) -> list[ScanSign]:
        """In reading order."""
        return [_unpack_sign(**fields) for fields in json.loads(self.packed_signs)]


def corrections(
    collection: Collection, scans: Sequence[Scan]
) -> tuple[dict[str, dict[str, SignValue]], dict[str, list[list[str]]]]:
    """Return, by scan key, the signs that people decided on, and the lines that they put in order."""
    signs: dict[str, dict[str, SignValue]] = defaultdict(dict)
    orders = {}
    for one in collection.log.about((scan.key for scan in scans), [kinds.SIGN, kinds.SIGN_ORDER]):
        if one.kind == kinds.SIGN.name:
            signs[one.key][one.item] = one.value
        else:
            orders[one.key] = one.value
    return dict(signs), orders


def _detection_inputs(collection: Collection, scans: Sequence[Scan]) -> Iterator[dict[str, bool]]:
    """Yield whether each scan is of an oracle bone, and whether its scale is unknown."""
    choices = Choices(collection)
    return ({"oracle": choices.of(scan).oracle, "unscaled": scan.unscaled} for scan in scans)


def _outlines_px(scan: Scan, job: Job) -> list[np.ndarray]:
    return [one.points_mm / scan.mm_per_px for one in job.get(OUTLINES).outlines]


def _detect(scan: Scan, job: Job) -> FoundSigns:
    """Find the signs on a scan: on an oracle bone, within its outlines and at their natural size."""
    page, oracle = job.get(PICTURE).grey, job.inputs["oracle"]
    outlines_px = _outlines_px(scan, job) if oracle else []
    x1, y1, x2, y2 = (None if outlines_px else scan.region_px) or (0, 0, *page.shape[::-1])
    dpi = scan.dpi if oracle and not scan.unscaled else None
    if outlines_px and scan.medium == "photograph":
        found = find_photographed_signs(page, dpi, outlines_px)
    else:
        found = find_signs(page[y1:y2, x1:x2], dpi=dpi, outlines_px=outlines_px)
    return replace(found, boxes_px=found.boxes_px.round() + np.array([x1, y1, x1, y1]))


def _pack_found(found: FoundSigns) -> bytes:
    scores = np.column_stack([found.confidences, found.broken, found.vectors]).astype("<f2")
    return pack_json(found.boxes_px.astype(int).tolist()) + b"\n" + scores.tobytes()


def _unpack_found(packed: bytes) -> FoundSigns:
    boxes, _, rest = packed.partition(b"\n")
    boxes_px = np.reshape(json.loads(boxes), (-1, 4))
    scores = np.frombuffer(rest, "<f2").reshape(len(boxes_px), -1) if rest else np.empty((0, 2))
    return FoundSigns(boxes_px, scores[:, 0], scores[:, 1], scores[:, 2:])


FOUND = Stage(
    "signs-found",
    3,
    _detect,
    needs=(PICTURE, OUTLINES),
    inputs=_detection_inputs,
    settings=models_key,
    pack=_pack_found,
    unpack=_unpack_found,
)


def _reading_inputs(
    collection: Collection, scans: Sequence[Scan], *, detect: Callable[[Scan], bool]
) -> Iterator[Inputs]:
    """Yield what people have said of each scan. Those to `detect` count as asked for."""
    choices, requested = Choices(collection), requested_scans(collection)
    decided, orders = corrections(collection, scans)
    fragments = {one.key: one for one in collection.fragments({scan.fragment_key for scan in scans})}
    for scan in scans:
        fragment = fragments.get(scan.fragment_key)
        yield Inputs(
            choices.of(scan),
            decided.get(scan.key, {}),
            orders.get(scan.key, []),
            split_inscriptions(fragment.side(scan.side).transcription) if fragment else [],
            detected=detect(scan) or scan.key in requested,
        )


def _read(scan: Scan, job: Job) -> Reading:
    found = job.get(FOUND) if job.inputs.detected else None
    outlines_px = _outlines_px(scan, job) if found and job.inputs.settings.oracle else []
    signs, vectors = draft(scan, job.inputs, found, outlines_px, lambda: job.get(PICTURE).grey, job.folder)
    fields = [
        {**vars(sign), "candidates": [[*vars(one).values()] for one in sign.candidates]} for sign in signs
    ]
    return Reading(pack_json(fields), vectors)


def _unpack_sign(polygon_px: Any, candidates: Any, typed_at: Any, **others: Any) -> ScanSign:
    return ScanSign(
        polygon_px=tuple(map(tuple, polygon_px)),
        candidates=tuple(starmap(Candidate, candidates)),
        typed_at=tuple(typed_at),
        **others,
    )


def _unpack_reading(packed: bytes) -> Reading:
    signs, _, vectors = packed.partition(b"\n")
    return Reading(signs, np.frombuffer(vectors, "<f2"))


READING = Stage[Reading](
    "signs-read",
    READING_VERSION,
    _read,
    title=tr_later("Reading"),
    needs=(PICTURE, OUTLINES, FOUND),
    inputs=partial(_reading_inputs, detect=lambda _: False),
    settings=readers_stamp,
    pack=lambda reading: reading.packed_signs + b"\n" + reading.vectors.astype("<f2").tobytes(),
    unpack=_unpack_reading,
    most_processes=MAX_PROCESSES,
)
"""A scan that nobody asked to read has only the signs that people drew."""


def first_reading(wanted: Callable[[Scan], bool]) -> Stage[Reading]:
    """Declare the stage `READING` as it will be once the `wanted` scans have been asked for."""
    return replace(READING, inputs=partial(_reading_inputs, detect=wanted))
