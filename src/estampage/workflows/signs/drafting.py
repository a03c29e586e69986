"""Read one scan, given all that it depends on. Nothing here opens the collection, so any worker can do it."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import scipy

from estampage.collection import Scan
from estampage.collection.kinds.signs import SignValue
from estampage.signs.catalogue import box_polygon, cut_out
from estampage.signs.detection import overlaps
from estampage.signs.finding import BROKEN, FoundSigns, sign_vectors
from estampage.signs.framing import is_blank
from estampage.signs.order import reading_order
from estampage.texts.gaps import find_gaps
from estampage.texts.language import shipped_language
from estampage.texts.order import find_inscriptions, place_on_bone
from estampage.texts.transcription import LOST_SIGN
from estampage.workflows.signs.aligning import typed_order, with_typed
from estampage.workflows.signs.naming import Namer, load_namer
from estampage.workflows.signs.results import ScanSign, boxes_of, inscriptions_of
from estampage.workflows.signs.settings import ReadingSettings

SAME_PLACE = 0.6  # of the smaller box
MAYBE_DAMAGE = 0.6
"""A box that is less likely than this to hold a sign is marked as broken."""
WORTH_ORDERING_BY = 0.25
"""The least belief in a shape's label at which the order network is told it."""


@dataclass(frozen=True)
class Inputs:
    """What people have said of a scan."""

    settings: ReadingSettings
    decided: Mapping[str, SignValue]
    order: Sequence[Sequence[str]]
    typed: Sequence[str]
    detected: bool
    """Whether the detector's boxes count, as they do once somebody has asked for a reading."""


def draft(
    scan: Scan,
    inputs: Inputs,
    found: FoundSigns | None,
    outlines_px: Sequence[np.ndarray],
    page: Callable[[], np.ndarray],
    folder: Path,
) -> tuple[list[ScanSign], np.ndarray]:
    """Lay people's corrections over the found boxes, and name and order the signs.

    Only an oracle bone has `outlines_px`. `page` gives the grey picture, and `folder` is the collection's.
    Returns the signs and their vectors.
    """
    placed = place_signs(scan, found, inputs.decided)
    if not placed:
        return [], np.empty((0, 0))
    signs = [sign for sign, _ in placed]
    drawn = [sign for sign, row in placed if row is None]
    described = iter(sign_vectors(page(), boxes_of(drawn)) if drawn else ())
    vectors = np.array(
        [found.vectors[row] if found and row is not None else next(described) for _, row in placed],
        np.float16,
    )
    crops = [cut_out(page(), sign.polygon_px) for sign in signs] if inputs.settings.archive else []
    # Only on a bone has the check made a probability of a box's confidence.
    is_sign = np.array(
        [
            found.confidences[row] if found and outlines_px and row is not None and not sign.corrected else 1
            for sign, row in placed
        ],
        float,
    )
    signs, vectors = _named(signs, vectors, crops, is_sign, inputs, load_namer(folder, inputs.settings))
    return _with_gaps(signs, outlines_px if inputs.settings.order == "inscriptions" else []), vectors


def place_signs(
    scan: Scan, found: FoundSigns | None, decided: Mapping[str, SignValue]
) -> list[tuple[ScanSign, int | None]]:
    """Return the signs that people drew or touched, and the found ones that those do not replace.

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
    """Tell whether a found box gives way to a person's: one that mostly covers it, or lies mostly in it."""
    return bool((overlaps(np.array(found_px), np.reshape(claimed_px, (-1, 4)))[1] > SAME_PLACE).any())


def _named(
    signs: list[ScanSign],
    vectors: np.ndarray,
    crops: list[np.ndarray],
    is_sign: np.ndarray,
    inputs: Inputs,
    namer: Namer,
) -> tuple[list[ScanSign], np.ndarray]:
    """Return the signs with their readings and inscriptions, and their vectors, in reading order.

    `is_sign` is the probability that each box holds a sign and not damage. No reading is surer than that.
    """
    shapes = namer.shapes(vectors.astype(np.float32), crops)
    signs = [
        replace(sign, unfamiliar=bool(odd), broken=sign.broken or bool(chance < MAYBE_DAMAGE))
        for sign, odd, chance in zip(signs, shapes.unfamiliar, is_sign, strict=True)
    ]
    # Until somebody reads a scan or chooses its catalogue, nothing says that it is an oracle bone.
    unnamed = [is_blank(crop) for crop in crops] or [not inputs.detected] * len(signs)
    places = {sign.id: place for place, sign in enumerate(signs)}
    by_person = [own for line in inputs.order if (own := [places[id_] for id_ in line if id_ in places])]
    free = np.setdiff1d(np.arange(len(signs)), [place for line in by_person for place in line])

    beliefs = scipy.special.softmax(shapes.scores + namer.log_prior, axis=1)
    beliefs[unnamed] = 0
    beliefs *= is_sign[:, None]
    by_shape = [
        namer.labels[row.argmax()] if row.max() >= WORTH_ORDERING_BY else LOST_SIGN * sign.broken
        for sign, row in zip(signs, beliefs, strict=True)
    ]
    boxes, order = boxes_of(signs)[free], inputs.settings.order
    if order == "inscriptions":
        # A transcription is aligned along this order, which a relabelling must therefore not move.
        ordered = (
            [replace(sign, confirmed="") for sign in signs] if inputs.typed and inputs.detected else signs
        )
        found = find_inscriptions(boxes, [_settled(ordered[place]) or by_shape[place] for place in free])
    else:
        found = reading_order(boxes, order)
    lines = [free[line].tolist() for line in found]
    if inputs.typed:
        signs = with_typed(signs, by_person + lines, inputs.typed, namer, shapes)
        lines = typed_order(signs, lines)
    lines = by_person + lines
    if order == "inscriptions":
        lines.sort(
            key=lambda line: _rank([signs[place] for place in line], [by_shape[place] for place in line])
        )

    read, on_bone = [], namer.among_others(shapes, beliefs)
    for number, line in enumerate(lines):
        settled = [_settled(signs[place]) for place in line]
        listed = namer.candidates(namer.in_context(on_bone, line, settled), shapes, line, is_sign)
        for place, named in zip(line, listed, strict=True):
            candidates = () if unnamed[place] else named
            read.append(replace(signs[place], line=number, candidates=candidates, ordered=place not in free))
    return read, vectors[[place for line in lines for place in line]]


def _settled(sign: ScanSign) -> str:
    """Return the label that a person or the transcription gave a sign, if any."""
    return sign.confirmed or sign.typed


def _with_gaps(signs: list[ScanSign], outlines_px: Sequence[np.ndarray]) -> list[ScanSign]:
    """Mark where the inscriptions run off the edge, unless a person or a transcription made them."""
    marked: list[ScanSign] = []
    for inscription in inscriptions_of(signs):
        own, gaps = inscription.signs, [False] * (len(inscription.signs) + 1)
        if outlines_px and inscription.ordered_by == "machine" and any(sign.label for sign in own):
            labels = [sign.label or LOST_SIGN for sign in own]
            gaps = find_gaps(boxes_of(own), labels, outlines_px, shipped_language()).tolist()
        marked += [replace(sign, gap_before=gap) for sign, gap in zip(own, gaps, strict=False)]
        marked[-1] = replace(marked[-1], gap_after=gaps[-1])
    return marked


def _rank(signs: list[ScanSign], by_shape: list[str]) -> tuple[float, ...]:
    """Make a sort key that puts typed inscriptions first, as typed, and the rest by their place."""
    typed = min((sign.typed_at[0] for sign in signs if sign.typed), default=np.inf)
    labels = [_settled(sign) or label for sign, label in zip(signs, by_shape, strict=True)]
    return typed, *place_on_bone(boxes_of(signs), labels)
