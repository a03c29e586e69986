"""Finding the signs that two pieces make whole across their seam."""

from dataclasses import dataclass

import numpy as np

from estampage.imaging.geometry import Pose
from estampage.joins.edges.library import Library
from estampage.joins.edges.margins import SAMPLES_PER_POINT
from estampage.joins.edges.marks import CARVED
from estampage.joins.seams.stitching import StitchedSeam, stitch_seam
from estampage.signs.classes import load_classes
from estampage.signs.detection import WORKING_DPI, detect_signs
from estampage.signs.encoder import QUICK_MODEL, Encoder

PX_PER_MM = 5.0
"""The detector sees signs of 4 to 13 mm well at this scale, and looks again if most are not."""
FACING_MM = 2.0
AROUND_MM = 8.0
MOST_TURN_DEGREES = 40
"""The networks know only upright signs, and the two halves cannot both be upright beyond this."""
LEAST_CONFIDENCE = 0.4
LEAST_SHARE = 0.04
"""Of a sign's box, each piece must hold so much."""
GAIN_WEIGHT, USUAL_SIGN_MM, OFFSET = 4.0, 6.0, -0.9
"""With the detector's log odds, these give a sign's. They are rounded from a logistic regression."""
MOST_LOG_ODDS = 3.0
NAMED_PROBABILITY, NAMED_LIKENESS = 0.6, 0.5
PICTURE_PX_PER_MM, PICTURE_MARGIN_MM = 8.0, 1.5


@dataclass(frozen=True, eq=False)
class CompletedSign:
    """A sign whose halves lie on two pieces."""

    label: str
    """The machine's reading of the whole, or "" if it ventures none."""
    corners_mm: np.ndarray
    """The (4, 2) corners of its box, in a's millimetres."""
    log_odds: float
    picture: np.ndarray
    """Grey, with the seam left open."""


def carved_edge_mm(library: Library, row: int) -> np.ndarray:
    """Return the (n, 2) points of a ring near which a bright mark reaches the edge."""
    return np.asarray(library.ring_mm(row)[library.marks_of(row)[::SAMPLES_PER_POINT] & CARVED > 0])


def meeting_marks_mm(own: Library, a: int, others: Library, b: int, b_to_a: Pose) -> np.ndarray:
    """Find the (n, 2) points of a seam, in a's millimetres, that have carving on both sides."""
    ours, theirs = carved_edge_mm(own, a), b_to_a.apply(carved_edge_mm(others, b))
    i, j = np.nonzero(np.abs((ours @ [1, 1j])[:, None] - theirs @ [1, 1j]) < FACING_MM)
    return np.asarray((ours[i] + theirs[j]) / 2)


def completed_signs(own: Library, a: int, others: Library, b: int, b_to_a: Pose) -> list[CompletedSign]:
    """Mend the seam of row a of `own` and row b of `others`, and return the signs across it, best first.

    A sign counts by how sure the detector is of it, and by how much more the whole is like a known sign
    than either half is. The answer is the same with a and b exchanged. Photographs have no such signs.
    """
    angle = float(np.angle(np.exp(1j * b_to_a.angle)))
    meeting_mm = meeting_marks_mm(own, a, others, b, b_to_a)
    if not len(meeting_mm) or abs(np.degrees(angle)) > MOST_TURN_DEGREES:
        return []
    upright, pieces = Pose(-angle / 2), (own.piece(a), others.piece(b))

    def stitch(box_mm: np.ndarray, px_per_mm: float) -> StitchedSeam:
        frame, size_px = Pose(0, *-box_mm[0]) @ upright, ((box_mm[1] - box_mm[0]) * px_per_mm).astype(int)
        return stitch_seam(pieces, (frame, frame @ b_to_a), tuple(size_px.tolist()), px_per_mm)

    meeting_mm = upright.apply(meeting_mm)
    window_mm = np.array([meeting_mm.min(axis=0) - AROUND_MM, meeting_mm.max(axis=0) + AROUND_MM])
    seam, signs = stitch(window_mm, PX_PER_MM), []
    found = detect_signs(seam.mended, dpi=WORKING_DPI, threshold=LEAST_CONFIDENCE)
    for box_px, confidence in zip(found.boxes_px, found.confidences, strict=True):
        log_odds, label = _weigh_sign(seam, box_px, confidence)
        if log_odds > 0:
            (x1, y1), (x2, y2) = box_mm = window_mm[0] + box_px.reshape(2, 2) / PX_PER_MM
            corners_mm = upright.inverse().apply(np.array([[x1, y1], [x2, y1], [x2, y2], [x1, y2]]))
            shown = stitch(box_mm + PICTURE_MARGIN_MM * np.array([[-1], [1]]), PICTURE_PX_PER_MM)
            signs.append(CompletedSign(label, corners_mm, log_odds, shown.broken))
    return sorted(signs, key=lambda sign: -sign.log_odds)


def _weigh_sign(seam: StitchedSeam, box_px: np.ndarray, confidence: float) -> tuple[float, str]:
    """Return what a detected sign says for the join, which is 0 unless it lies across it, and its label."""
    x1, y1, x2, y2 = box_px.round().astype(int)
    box = np.s_[y1:y2, x1:x2]
    if min(side[box].mean() for side in seam.sides) < LEAST_SHARE:
        return 0.0, ""
    views = [seam.mended[box], *(seam.without_side(side, box) for side in (0, 1))]
    classes, vectors = load_classes(), Encoder(QUICK_MODEL).embed(views, both_ways=False)
    likeness = classes.likeness(vectors)
    scores = classes.sharpness * likeness[0] + classes.log_frequencies
    best = int(scores.argmax())
    whole, *halves = likeness[:, best]
    size_mm = max(x2 - x1, y2 - y1) / PX_PER_MM
    log_odds = np.log(confidence / (1 - confidence) * size_mm / USUAL_SIGN_MM)
    log_odds += GAIN_WEIGHT * (whole - max(halves)) + OFFSET
    is_named = whole >= NAMED_LIKENESS and np.exp(scores - scores[best]).sum() <= 1 / NAMED_PROBABILITY
    # A whole that is no better than one of its halves was not completed.
    return float(min(log_odds, MOST_LOG_ODDS) * (whole > max(halves))), classes.labels[best] * bool(is_named)
