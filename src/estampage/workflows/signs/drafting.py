"""Read one scan, given all that it depends on. Nothing here opens the collection, so any worker can do it."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import scipy

from estampage.collection import Scan
from estampage.collection.kinds.signs import SignValue
from estampage.collection.outlines import open_scan
from estampage.errors import EstampageError
from estampage.parallel import attempt_each
from estampage.signs.catalogue import box_polygon, cut_out
from estampage.signs.detection import overlaps
from estampage.signs.finding import BROKEN, FoundSigns, find_signs, sign_vectors
from estampage.signs.framing import is_blank
from estampage.signs.order import reading_order
from estampage.texts.order import find_inscriptions, place_on_bone
from estampage.texts.transcription import LOST_SIGN
from estampage.workflows.signs.aligning import typed_order, with_typed
from estampage.workflows.signs.naming import load_namer
from estampage.workflows.signs.results import ScanSign, boxes_of
from estampage.workflows.signs.settings import ReadingSettings

SAME_PLACE = 0.6  # of the smaller box
WORTH_ORDERING_BY = 0.25
"""The least belief in a shape's label at which the order network is told it."""


@dataclass(frozen=True)
class Inputs:
    """What people have said of a scan."""

    settings: ReadingSettings
    decided: Mapping[str, SignValue]
    order: Sequence[Sequence[str]]
    typed: Sequence[str]


@dataclass(frozen=True, eq=False)
class ReadingJob:
    """`outlines_px` asks for the signs to be detected. Otherwise they are `found`, or only those drawn."""

    scan: Scan
    folder: Path
    original: Path
    inputs: Inputs
    found: FoundSigns | None = None
    outlines_px: Sequence[np.ndarray] | None = None


@dataclass(frozen=True, eq=False)
class SignDraft:
    signs: list[ScanSign]
    vectors: np.ndarray
    """The shipped encoder's, for the search by picture."""
    detected: FoundSigns | None


def draft_all(jobs: Sequence[ReadingJob | EstampageError]) -> list[SignDraft | EstampageError]:
    """A scan that cannot be read gets its error, and stops no other."""
    return attempt_each(lambda job: draft(job) if isinstance(job, ReadingJob) else job, jobs)


def draft(job: ReadingJob) -> SignDraft:
    """Detect if asked, lay people's corrections over the boxes, and name and order the signs."""
    settings, page = job.inputs.settings, cache(lambda: open_scan(job.original, job.scan).grey)
    detected = (
        None if job.outlines_px is None else _detect(page(), job.scan, job.outlines_px, settings.oracle)
    )
    found = detected or job.found
    placed = place_signs(job.scan, found, job.inputs.decided)
    if not placed:
        return SignDraft([], np.empty((0, 0)), detected)
    signs = [sign for sign, _ in placed]
    drawn = [sign for sign, row in placed if row is None]
    described = iter(sign_vectors(page(), boxes_of(drawn)) if drawn else ())
    # As they are stored, so that a scan reads the same whether it was detected now or before.
    vectors = np.array(
        [found.vectors[row] if found and row is not None else next(described) for _, row in placed],
        np.float16,
    )
    crops = [cut_out(page(), sign.polygon_px) for sign in signs] if settings.archive else []
    return SignDraft(*_named(signs, vectors, crops, job), detected)


def place_signs(
    scan: Scan, found: FoundSigns | None, decided: Mapping[str, SignValue]
) -> list[tuple[ScanSign, int | None]]:
    """The signs that people drew or touched, and the found ones that those do not replace.

    Each comes with its row in `found`, if it is just as it was found.
    """
    boxes = found.boxes_px.astype(int).tolist() if found else []
    rows = {
        hashlib.sha256(repr([scan.key, box]).encode()).hexdigest()[:8]: row for row, box in enumerate(boxes)
    }
    placed: list[tuple[ScanSign, int | None]] = []
    claimed: list[Sequence[float]] = []
    for id_, value in decided.items():
        sign = ScanSign(id_, tuple((x, y) for x, y in value["polygon_px"]), True, value["label"])
        row = rows.get(id_) if id_ in rows and sign.polygon_px == box_polygon(*boxes[rows[id_]]) else None
        if not value["deleted"]:
            placed.append((sign, row))
            claimed += [sign.box_px] * (row is None)
        # A sign that another detector found still claims that place.
        if value["found_px"] and id_ not in rows:
            claimed.append(value["found_px"])
    for id_, row in rows.items():
        if id_ not in decided and not is_replaced(boxes[row], claimed):
            placed.append((ScanSign(id_, box_polygon(*boxes[row])), row))
    broken = set(np.flatnonzero(found.broken >= BROKEN).tolist()) if found else set()
    return [
        (replace(sign, broken=row in broken), row) for sign, row in sorted(placed, key=lambda one: one[0].id)
    ]


def is_replaced(found_px: Sequence[float], claimed_px: Sequence[Sequence[float]]) -> bool:
    """Whether a found box gives way to any of a person's: one that mostly covers it, or lies mostly in it."""
    return bool((overlaps(np.array(found_px), np.reshape(claimed_px, (-1, 4)))[1] > SAME_PLACE).any())


def _detect(page: np.ndarray, scan: Scan, outlines_px: Sequence[np.ndarray], oracle: bool) -> FoundSigns:
    x1, y1, x2, y2 = (None if len(outlines_px) else scan.region_px) or (0, 0, *page.shape[::-1])
    natural = oracle and not scan.unscaled
    found = find_signs(page[y1:y2, x1:x2], dpi=scan.dpi if natural else None, outlines_px=outlines_px)
    boxes = found.boxes_px.round() + np.array([x1, y1, x1, y1])
    return FoundSigns(
        boxes, *(part.astype(np.float16) for part in (found.confidences, found.broken, found.vectors))
    )


def _named(
    signs: list[ScanSign], vectors: np.ndarray, crops: list[np.ndarray], job: ReadingJob
) -> tuple[list[ScanSign], np.ndarray]:
    """The signs with their readings and inscriptions, and their vectors, in reading order."""
    namer = load_namer(job.folder, job.inputs.settings)
    shapes = namer.shapes(vectors.astype(np.float32), crops)
    signs = [replace(sign, unfamiliar=bool(odd)) for sign, odd in zip(signs, shapes.unfamiliar, strict=True)]
    # Until somebody reads a scan or chooses its catalogue, nothing says that it is an oracle bone.
    unread = job.found is None and job.outlines_px is None
    unnamed = [is_blank(crop) for crop in crops] or [unread] * len(signs)
    places = {sign.id: place for place, sign in enumerate(signs)}
    by_person = [own for line in job.inputs.order if (own := [places[id_] for id_ in line if id_ in places])]
    free = np.setdiff1d(np.arange(len(signs)), [place for line in by_person for place in line])

    beliefs = scipy.special.softmax(shapes.scores + namer.log_prior, axis=1)
    beliefs[unnamed] = 0
    by_shape = [namer.labels[row.argmax()] if row.max() >= WORTH_ORDERING_BY else "" for row in beliefs]
    boxes, order = boxes_of(signs)[free], job.inputs.settings.order
    if order == "inscriptions":
        found = find_inscriptions(boxes, [_settled(signs[place]) or by_shape[place] for place in free])
    else:
        found = reading_order(boxes, order)
    lines = [free[line].tolist() for line in found]
    if job.inputs.typed:
        signs = with_typed(signs, by_person + lines, job.inputs.typed, namer, shapes)
        lines = typed_order(signs, lines)
    lines = by_person + lines
    if order == "inscriptions":
        lines.sort(
            key=lambda line: _rank([signs[place] for place in line], [by_shape[place] for place in line])
        )

    read = []
    for number, line in enumerate(lines):
        settled = [_settled(signs[place]) for place in line]
        for place, scores in zip(line, namer.in_context(shapes, line, settled), strict=True):
            candidates = () if unnamed[place] else namer.candidates(scores, shapes, place)
            read.append(replace(signs[place], line=number, candidates=candidates, ordered=place not in free))
    return read, vectors[[place for line in lines for place in line]]


def _settled(sign: ScanSign) -> str:
    """What is known of a sign beyond its shape: its label, that it is lost, or nothing."""
    return sign.confirmed or sign.typed or (LOST_SIGN if sign.broken else "")


def _rank(signs: list[ScanSign], by_shape: list[str]) -> tuple[float, ...]:
    """Typed inscriptions come as they were typed, and then the others as `find_inscriptions` lists them."""
    typed = min((sign.typed_at[0] for sign in signs if sign.typed), default=np.inf)
    labels = [_settled(sign) or label for sign, label in zip(signs, by_shape, strict=True)]
    return typed, *place_on_bone(boxes_of(signs), labels)
