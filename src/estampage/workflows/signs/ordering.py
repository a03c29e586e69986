"""A person's changes to a scan's inscriptions. No later reading changes an inscription that was edited.

They name signs and not places, and apply to the order as it then stands. So edits made in quick
succession, or in two windows, never conflict.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from estampage.collection import Collection, Scan, kinds
from estampage.errors import EstampageError
from estampage.messages import Message, tr, tr_later
from estampage.texts.order import reversed_columns
from estampage.workflows.signs.edits import keep_sign
from estampage.workflows.signs.reading import pick_signs, scan_signs
from estampage.workflows.signs.results import ScanSign, boxes_of, inscriptions_of


def group_signs(collection: Collection, scan: Scan, sign_ids: Sequence[str], *, author: str = "") -> None:
    """Make these signs one inscription, in this order. What is left of their old ones stays as it was."""
    _check_once(sign_ids)
    with _editing(collection, scan, sign_ids, tr_later("Group signs on {scan}"), author) as (signs, lines):
        lines[:] = [signs, *([sign for sign in line if sign not in signs] for line in lines)]


def place_sign(
    collection: Collection,
    scan: Scan,
    sign_id: str,
    beside_id: str,
    *,
    before: bool = False,
    author: str = "",
) -> None:
    """Put a sign just after another, or just before it, in that one's inscription."""
    _check_once(ids := [sign_id, beside_id])
    with _editing(collection, scan, ids, tr_later("Reorder a sign on {scan}"), author) as (signs, lines):
        lines[0].remove(signs[0])
        lines[-1].insert(lines[-1].index(signs[1]) + (not before), signs[0])


def split_inscription(collection: Collection, scan: Scan, sign_id: str, *, author: str = "") -> None:
    """Start a new inscription at this sign."""
    with _editing(collection, scan, [sign_id], tr_later("Split an inscription on {scan}"), author) as (
        signs,
        lines,
    ):
        place = lines[0].index(signs[0])
        lines[:] = lines[0][:place], lines[0][place:]


def merge_inscriptions(
    collection: Collection, scan: Scan, first_id: str, second_id: str, *, author: str = ""
) -> None:
    """Let the inscription that has the second sign go on from the one that has the first."""
    ids = [first_id, second_id]
    with _editing(collection, scan, ids, tr_later("Merge two inscriptions on {scan}"), author) as (_, lines):
        lines[:] = [[sign for line in lines for sign in line]]


def reverse_inscription(collection: Collection, scan: Scan, sign_id: str, *, author: str = "") -> None:
    """Read the columns of this sign's inscription the other way. A single column is read from its end."""
    with _editing(collection, scan, [sign_id], tr_later("Reverse an inscription on {scan}"), author) as (
        _,
        lines,
    ):
        lines[0] = [lines[0][place] for place in reversed_columns(boxes_of(lines[0]))]


def release_inscription(collection: Collection, scan: Scan, sign_id: str, *, author: str = "") -> None:
    """Leave the order of this sign's inscription to the machine again."""
    template = tr_later("Leave an inscription on {scan} to the machine")
    with _editing(collection, scan, [sign_id], template, author) as (_, lines):
        lines.clear()


def fix_inscriptions(
    collection: Collection, scan: Scan, lines: Sequence[Sequence[ScanSign]], instead_of: Sequence[ScanSign]
) -> None:
    """Within a step: make these inscriptions a decision, in place of any that has a sign of `instead_of`."""
    for sign in (sign for line in lines for sign in line if not sign.corrected):
        keep_sign(collection, scan, sign, found=sign)
    ordered, dropped = collection.decision(kinds.SIGN_ORDER, scan.key), {sign.id for sign in instead_of}
    old = ordered.value if ordered else []
    place = next((place for place, line in enumerate(old) if dropped & set(line)), len(old))
    new = [[sign.id for sign in line] for line in lines if line]
    order = [*old[:place], *new, *(line for line in old[place:] if not dropped & set(line))]
    if order != old:
        collection.decide(kinds.SIGN_ORDER, scan.key, order or None)


@contextmanager
def _editing(
    collection: Collection, scan: Scan, ids: Sequence[str], template: str, author: str
) -> Iterator[tuple[list[ScanSign], list[list[ScanSign]]]]:
    """Yields the signs and their inscriptions, each once. What the block makes of those is decided."""
    with collection.step(Message(template, {"scan": scan.label}), author=author):
        standing = scan_signs(collection, scan)
        signs, inscriptions = pick_signs(standing, ids, scan), inscriptions_of(standing)
        lines = [list(inscriptions[line].signs) for line in dict.fromkeys(sign.line for sign in signs)]
        touched = [sign for line in lines for sign in line]
        yield signs, lines
        fix_inscriptions(collection, scan, lines, touched)


def _check_once(ids: Sequence[str]) -> None:
    if len(set(ids)) < len(ids):
        raise EstampageError(tr("A sign can stand only once in the reading order."))
