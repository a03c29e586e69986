"""A person's corrections to the signs of a scan. Each is one step of the log, and can be undone."""

import secrets
from collections.abc import Sequence
from dataclasses import replace

from estampage.collection import Collection, Scan, item_subject, kinds
from estampage.collection.kinds.signs import SignValue
from estampage.collection.outlines import scan_picture
from estampage.errors import EstampageError
from estampage.messages import Message, tr, tr_later
from estampage.names import legible
from estampage.signs.catalogue import Polygon, cut_out
from estampage.workflows.signs.drafting import is_replaced
from estampage.workflows.signs.reading import pick_signs, placed_signs, scan_sign
from estampage.workflows.signs.results import ScanSign

Points = Sequence[Sequence[float]]
LONGEST_LABEL = 200
MOST_POINTS = 2000


def replaced_signs(
    collection: Collection, scan: Scan, polygon_px: Points, *, moving: str = ""
) -> list[ScanSign]:
    """The machine's boxes that would give way to a sign drawn here, or to the sign `moving` if it came here.

    They return when it is deleted or moved away. A sign that a person has touched never gives way.
    """
    box_px = ScanSign("", _polygon(polygon_px)).box_px
    found = (sign for sign in placed_signs(collection, scan) if not sign.corrected and sign.id != moving)
    return [sign for sign in found if is_replaced(sign.box_px, [box_px])]


def add_sign(
    collection: Collection, scan: Scan, polygon_px: Points, *, label: str = "", author: str = ""
) -> str:
    """Draw a sign, as a polygon of (x, y) in the original's pixels, and return its id.

    The step says how many of the machine's boxes it replaces.
    """
    sign = ScanSign(secrets.token_hex(4), _checked(collection, scan, polygon_px), confirmed=_label(label))
    count = len(replaced_signs(collection, scan, polygon_px))
    plain = tr_later("Add a sign to {scan}")
    replacing = tr_later("Add a sign to {scan}, in place of {count} of the machine's boxes")
    with collection.step(
        Message(replacing if count else plain, {"scan": scan.label, "count": count}), author=author
    ):
        keep_sign(collection, scan, sign, found=None)
    return sign.id


def move_sign(
    collection: Collection, scan: Scan, sign_id: str, polygon_px: Points, *, author: str = ""
) -> None:
    """Give a sign another polygon. The step says how many of the machine's boxes it replaces there."""
    polygon = _checked(collection, scan, polygon_px)
    count = len(replaced_signs(collection, scan, polygon, moving=sign_id))
    plain = tr_later("Move a sign on {scan}")
    replacing = tr_later("Move a sign on {scan}, in place of {count} of the machine's boxes")
    with collection.step(
        Message(replacing if count else plain, {"scan": scan.label, "count": count}), author=author
    ):
        sign = _sign(collection, scan, sign_id)
        keep_sign(collection, scan, replace(sign, polygon_px=polygon), found=sign)


def delete_sign(collection: Collection, scan: Scan, sign_id: str, *, author: str = "") -> None:
    """The detector will not propose this sign again."""
    with collection.step(Message(tr_later("Delete a sign on {scan}"), {"scan": scan.label}), author=author):
        sign = _sign(collection, scan, sign_id)
        keep_sign(collection, scan, sign, found=sign, deleted=True)


def confirm_sign(
    collection: Collection, scan: Scan, sign_id: str, label: str | None = None, *, author: str = ""
) -> None:
    """Give a sign any label, by default the one that it shows. An empty one returns it to the machine."""
    if label is None and not (label := scan_sign(collection, scan, sign_id).label):
        raise EstampageError(tr("This sign has no reading to confirm. Type one."))
    label = _label(label)
    template = (
        tr_later("Read a sign on {scan} as {label}") if label else tr_later("Clear a reading on {scan}")
    )
    with collection.step(Message(template, {"scan": scan.label, "label": label}), author=author):
        sign = _sign(collection, scan, sign_id)
        keep_sign(collection, scan, replace(sign, confirmed=label), found=sign)


def keep_sign(
    collection: Collection, scan: Scan, sign: ScanSign, *, found: ScanSign | None, deleted: bool = False
) -> None:
    """Within a step: make a sign a decision. `found` is the sign as it stood, if it was not just drawn."""
    subject = item_subject(scan.key, sign.id)
    earlier = collection.decision(kinds.SIGN, subject)
    found_px = earlier.value["found_px"] if earlier else found.box_px if found else None
    value = SignValue(
        polygon_px=list(sign.polygon_px), label=sign.confirmed, deleted=deleted, found_px=found_px
    )
    collection.decide(kinds.SIGN, subject, value)


def _sign(collection: Collection, scan: Scan, sign_id: str) -> ScanSign:
    return pick_signs(placed_signs(collection, scan), [sign_id], scan)[0]


def _polygon(points: Points) -> Polygon:
    if not 3 <= len(points) <= MOST_POINTS or any(len(point) != 2 for point in points):
        raise EstampageError(
            tr("A sign's polygon needs from 3 to {most:,} points, each an x and a y.", most=MOST_POINTS)
        )
    return tuple((float(x), float(y)) for x, y in points)


def _checked(collection: Collection, scan: Scan, points: Points) -> Polygon:
    cut_out(scan_picture(collection, scan).grey, polygon := _polygon(points))
    return polygon


def _label(label: str) -> str:
    if len(label) > LONGEST_LABEL:
        raise EstampageError(tr("A label may have {most} characters at most.", most=LONGEST_LABEL))
    return legible(" ".join(label.split())).strip()
