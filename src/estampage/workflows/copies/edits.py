"""A person's corrections to a scan's hand copy, and its confirmation. Each is one step, and can be undone."""

import secrets
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from estampage.cache import short_hash
from estampage.collection import Change, Collection, Scan, item_subject, kinds
from estampage.collection.kinds.copies import ConfirmedValue, ErasureValue, StrokeValue
from estampage.copies.drawing import LAYER_NAMES, HandCopy, Layer
from estampage.copies.strokes import length, simplified, smoothed
from estampage.copies.tracing import TOLERANCE_MM
from estampage.errors import EstampageError
from estampage.messages import Message, enumeration, tr
from estampage.workflows.copies.drawings import copied_scan, copy_edits, erased, pack_copy, scan_copy
from estampage.workflows.scans.pictures import page_box_px

Points = Sequence[Sequence[float]]
MOST_POINTS = 20_000
ERASER_MM = (0.05, 20.0)
"""The least and the greatest radius."""
STEP_MM = 0.1


def draw_stroke(
    collection: Collection, name: Scan | str, line_px: Points, layer: Layer = "signs", *, author: str = ""
) -> None:
    """Add a stroke to a layer of the copy, as (x, y) pixels of the original. It is smoothed a little."""
    import shapely

    scan = copied_scan(collection, name)
    _check_layers([layer])
    line_mm = _on_picture(collection, scan, line_px) * scan.mm_per_px
    if length(line_mm) < STEP_MM:
        raise EstampageError(tr("This stroke has no length. Drag the pen along the line."))
    whole = shapely.linestrings(line_mm)
    places = np.linspace(0, 1, min(MOST_POINTS, int(whole.length / STEP_MM) + 2))
    even = shapely.get_coordinates(shapely.line_interpolate_point(whole, places, normalized=True))
    value = StrokeValue(layer=layer, line_px=_in_pixels(simplified(smoothed(even, 1), TOLERANCE_MM), scan))
    with collection.step(Message("Draw on the hand copy of {scan}", {"scan": scan.label}), author=author):
        collection.decide(kinds.COPY_STROKE, item_subject(scan.key, secrets.token_hex(6)), value)


def erase_strokes(
    collection: Collection,
    name: Scan | str,
    path_px: Points,
    radius_mm: float = 0.5,
    layers: Iterable[Layer] = tuple(LAYER_NAMES),
    *,
    author: str = "",
) -> bool:
    """Rub out what lies within `radius_mm` of a path, or of one point, in the original's pixels.

    Returns whether anything lay there. If not, no step is taken.
    """
    scan = copied_scan(collection, name)
    _check_layers(layers := list(layers))
    if not ERASER_MM[0] <= radius_mm <= ERASER_MM[1]:
        raise EstampageError(
            tr(
                "The eraser's radius must be from {least:g} to {most:g} mm.",
                least=ERASER_MM[0],
                most=ERASER_MM[1],
            )
        )
    path_mm = _on_picture(collection, scan, path_px) * scan.mm_per_px
    path_mm = simplified(np.vstack([path_mm, path_mm[-1:]]), TOLERANCE_MM)
    value = ErasureValue(
        path_px=_in_pixels(path_mm, scan), radius_px=radius_mm / scan.mm_per_px, layers=layers, strokes=[]
    )

    def crosses(lines_mm: list[tuple[Layer, np.ndarray]]) -> bool:
        left = erased(lines_mm, [value], scan.mm_per_px)
        return sum(length(line) for _, line in left) < sum(length(line) for _, line in lines_mm) - 1e-3

    if not crosses(scan_copy(collection, scan).lines()):
        return False
    with collection.step(Message("Erase on the hand copy of {scan}", {"scan": scan.label}), author=author):
        for id_, stroke in copy_edits(collection, [scan])[scan.key].strokes.items():
            if crosses([(stroke["layer"], np.array(stroke["line_px"]) * scan.mm_per_px)]):
                value["strokes"].append(id_)
        collection.decide(kinds.COPY_ERASURE, item_subject(scan.key, secrets.token_hex(6)), value)
    return True


def copy_version(copy: HandCopy) -> str:
    """Return a stamp that changes with any line of a copy."""
    return short_hash(pack_copy(copy).decode())


def confirm_copy(
    collection: Collection, name: Scan | str, *, seen: str | None = None, author: str = ""
) -> None:
    """Put the copy on record line for line, so that no later model, outline or cache changes it.

    With `seen`, the `copy_version` that was shown, it is refused if the copy has changed since.
    """
    scan = copied_scan(collection, name)
    scan_copy(collection, scan)  # Tracing may be slow, and must not hold up other writers.
    with collection.step(Message("Confirm the hand copy of {scan}", {"scan": scan.label}), author=author):
        scan = collection.scan(scan.key)
        copy, edits = scan_copy(collection, scan), copy_edits(collection, [scan])[scan.key]
        if seen not in (None, copy_version(copy)):
            raise EstampageError(tr("The hand copy has changed since it was shown. Look at it again."))
        if not copy.lines():
            raise EstampageError(tr("The hand copy of {scan} is empty.", scan=scan.label))
        if not copy.confirmed:
            lines_px = {
                layer: [_in_pixels(line, scan) for line in own] for layer, own in copy.lines_mm.items()
            }
            value = ConfirmedValue(lines_px=lines_px, edits=sorted([*edits.strokes, *edits.erasures]))
            collection.decide(kinds.COPY_CONFIRMED, scan.key, value)


def unconfirm_copy(collection: Collection, name: Scan | str, *, author: str = "") -> None:
    """Go back to the machine's present tracing, with all the strokes and erasures over it."""
    scan = copied_scan(collection, name)
    summary = Message("Withdraw the confirmation of the hand copy of {scan}", {"scan": scan.label})
    _withdraw(collection, scan, [kinds.COPY_CONFIRMED], summary, author)


def reset_copy(collection: Collection, name: Scan | str, *, author: str = "") -> None:
    """Withdraw every stroke, erasure and confirmation, which leaves the machine's present tracing."""
    scan = copied_scan(collection, name)
    summary = Message("Start the hand copy of {scan} again", {"scan": scan.label})
    _withdraw(collection, scan, kinds.copies.KINDS, summary, author)


def _withdraw(
    collection: Collection, scan: Scan, of: Sequence[kinds.Kind[Any]], summary: Message, author: str
) -> None:
    with collection.step(summary, author=author):
        standing = collection.log.about([scan.key], of)
        collection.apply(Change(kinds.BY_NAME[one.kind], one.subject, None) for one in standing)


def _check_layers(layers: Sequence[str]) -> None:
    if not layers or not set(layers) <= set(LAYER_NAMES):
        raise EstampageError(tr("The layers of a hand copy are: {names}.", names=enumeration(LAYER_NAMES)))


def _on_picture(collection: Collection, scan: Scan, points_px: Points) -> np.ndarray:
    """Check that some points lie on or close to a scan's picture, and return them as an array."""
    if not 1 <= len(points_px) <= MOST_POINTS or any(len(point) != 2 for point in points_px):
        raise EstampageError(
            tr("A stroke needs from 1 to {most:,} points, each an x and a y.", most=MOST_POINTS)
        )
    points, (start, end) = np.array(points_px, float), np.reshape(page_box_px(collection, scan), (2, 2))
    margin = (end - start).max() / 2
    if not ((points >= start - margin) & (points <= end + margin)).all():
        raise EstampageError(tr("A stroke must lie on the picture."))
    return points


def _in_pixels(line_mm: np.ndarray, scan: Scan) -> list[tuple[float, float]]:
    return [(x, y) for x, y in (line_mm / scan.mm_per_px).round(2).tolist()]
