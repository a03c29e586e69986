"""A person's corrections to the signs of a scan. Each is one step of the log, and can be undone."""

import secrets
from collections.abc import Sequence
from dataclasses import replace

from estampage.collection import Collection, Scan, item_subject, kinds
from estampage.collection.kinds.signs import SignValue
from estampage.errors import EstampageError
from estampage.messages import Message
from estampage.signs.catalogue import Polygon, cut_out
from estampage.workflows.scans.outlines import scan_picture
from estampage.workflows.signs.reading import ScanSign, placed_signs

Points = Sequence[Sequence[float]]
LONGEST_LABEL = 200
MOST_POINTS = 2000


def add_sign(
    collection: Collection, scan: Scan, polygon_px: Points, *, label: str = "", author: str = ""
) -> str:
    """Draw a sign, as a polygon of (x, y) in the original's pixels. Gives its id."""
    sign = ScanSign(secrets.token_hex(4), _checked(collection, scan, polygon_px), confirmed=_label(label))
    with collection.step(Message("Add a sign to {scan}", {"scan": scan.label}), author=author):
        _keep(collection, scan, sign, found=None)
    return sign.id


def add_block(
    collection: Collection, scan: Scan, polygons_px: Sequence[Points], *, author: str = ""
) -> list[str]:
    """Cut a glyph block into its signs, given in reading order. They become a text of their own."""
    if not polygons_px:
        raise EstampageError("A block needs at least one sign.")
    with collection.step(Message("Cut a block on {scan} into signs", {"scan": scan.label}), author=author):
        ids = [add_sign(collection, scan, polygon) for polygon in polygons_px]
        ordered = collection.decision(kinds.SIGN_ORDER, scan.key)
        collection.decide(kinds.SIGN_ORDER, scan.key, [*(ordered.value if ordered else []), ids])
    return ids


def move_sign(
    collection: Collection, scan: Scan, sign_id: str, polygon_px: Points, *, author: str = ""
) -> None:
    polygon = _checked(collection, scan, polygon_px)
    with collection.step(Message("Move a sign on {scan}", {"scan": scan.label}), author=author):
        sign = _signs(collection, scan, [sign_id])[0]
        _keep(collection, scan, replace(sign, polygon_px=polygon), found=sign)


def delete_sign(collection: Collection, scan: Scan, sign_id: str, *, author: str = "") -> None:
    """The detector will not propose this sign again."""
    with collection.step(Message("Delete a sign on {scan}", {"scan": scan.label}), author=author):
        sign = _signs(collection, scan, [sign_id])[0]
        _keep(collection, scan, sign, found=sign, deleted=True)


def confirm_sign(collection: Collection, scan: Scan, sign_id: str, label: str, *, author: str = "") -> None:
    """Give a sign any label, in the catalogue or not. An empty one returns it to the machine's reading."""
    label = _label(label)
    summary = (
        Message("Read a sign on {scan} as {label}", {"scan": scan.label, "label": label})
        if label
        else Message("Clear a reading on {scan}", {"scan": scan.label})
    )
    with collection.step(summary, author=author):
        sign = _signs(collection, scan, [sign_id])[0]
        _keep(collection, scan, replace(sign, confirmed=label), found=sign)


def reorder_signs(
    collection: Collection, scan: Scan, lines: Sequence[Sequence[str]], *, author: str = ""
) -> None:
    """Set the reading order, as the ids of each line. Signs left out follow, in columns."""
    ids = [id_ for line in lines for id_ in line]
    if len(set(ids)) < len(ids):
        raise EstampageError("A sign can stand only once in the reading order.")
    with collection.step(Message("Order the signs of {scan}", {"scan": scan.label}), author=author):
        for sign in _signs(collection, scan, ids):
            if not sign.corrected:
                _keep(collection, scan, sign, found=sign)
        collection.decide(kinds.SIGN_ORDER, scan.key, [list(line) for line in lines] or None)


def _signs(collection: Collection, scan: Scan, ids: Sequence[str]) -> list[ScanSign]:
    placed = {sign.id: sign for sign in placed_signs(collection, scan)}
    if missing := [id_ for id_ in ids if id_ not in placed]:
        raise EstampageError(f"There is no sign {missing[0]} on {scan.label}.")
    return [placed[id_] for id_ in ids]


def _keep(
    collection: Collection, scan: Scan, sign: ScanSign, *, found: ScanSign | None, deleted: bool = False
) -> None:
    earlier = collection.decision(kinds.SIGN, item_subject(scan.key, sign.id))
    found_px = earlier.value["found_px"] if earlier else found.box_px if found else None
    value = SignValue(
        polygon_px=list(sign.polygon_px), label=sign.confirmed, deleted=deleted, found_px=found_px
    )
    collection.decide(kinds.SIGN, item_subject(scan.key, sign.id), value)


def _checked(collection: Collection, scan: Scan, points: Points) -> Polygon:
    if not 3 <= len(points) <= MOST_POINTS or any(len(point) != 2 for point in points):
        raise EstampageError(f"A sign's polygon needs from 3 to {MOST_POINTS:,} points, each an x and a y.")
    polygon = tuple((float(x), float(y)) for x, y in points)
    cut_out(scan_picture(collection, scan).grey, polygon)
    return polygon


def _label(label: str) -> str:
    if len(label) > LONGEST_LABEL:
        raise EstampageError(f"A label may have {LONGEST_LABEL} characters at most.")
    return " ".join(label.split())
