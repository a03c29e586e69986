"""A colleague's value beside ours. Whichever was decided in knowledge of the other is the newer.

If neither was, and they differ, they conflict. That one rule covers old files, files that came by way of a
third person, and copied folders.
"""

from collections.abc import Iterable
from enum import Enum, auto
from typing import Any

import numpy as np

from estampage.collection import Change, Collection, Decision, kinds
from estampage.collection.kinds import Kind
from estampage.collection.lineage import Lineage
from estampage.collection.outlines import scan_outlines
from estampage.collection.wording import subject_words, value_words
from estampage.messages import tr
from estampage.workflows.importing.offers import Offer

SAME_POSE_MM = 2.0


class Finding(Enum):
    NEWER = auto()
    AGREED = auto()
    OLDER = auto()
    CONFLICT = auto()


def compare(collection: Collection, own: Lineage, offer: Offer, author: str, *, confirms: bool) -> Finding:
    """Tell how an offer, whose last step is by `author`, stands to this collection's lineage.

    `confirms` says that the step only puts an accepted join in place of our known one, which anybody may.
    """
    maker, known = own.decision.step if own.decision else None, own.known | own.declined | {""}
    # Where neither knows the other's last step, a value that was only restored, or none, yields to a new one.
    seen_there = tuple(step is None or step.uid in offer.known for step in (own.last, maker))
    seen_here = offer.last in known, offer.origin in known
    # What was decided here is changed only by the person who decided it.
    yields = confirms or not maker or maker.source == "import" or bool(author and author == maker.author)
    declined = not own.declined.isdisjoint((offer.last, offer.origin))
    if seen_there > seen_here and yields and not declined:
        return Finding.NEWER
    if agree(collection, offer.change, own.decision.value if own.decision else None):
        return Finding.AGREED
    return Finding.OLDER if seen_there < seen_here and not declined else Finding.CONFLICT


def confirms_known_join(collection: Collection, own: Decision[Any] | None, accepted: Iterable[Offer]) -> bool:
    """Tell whether our decision is a known join of the two fragments of some `accepted` join."""
    if not (own and own.kind == kinds.JOIN.name and own.value and own.value["verdict"] == "known"):
        return False

    def fragments(value: Any) -> set[str]:
        return set(collection.holders(value[end] for end in "ab").values())

    return any(fragments(one.change.value) == fragments(own.value) for one in accepted)


def agree(collection: Collection, theirs: Change, own: Any) -> bool:
    """Tell whether two values for a subject have the same outcome."""
    kind, _, value = theirs
    if own is None or value is None or own == value:
        return bool(own == value)
    if kind is kinds.JOIN_SOURCE:
        return True  # Its subject is made from its words.
    if kind in kinds.VERDICTS:
        if (own["verdict"], own.get("touching")) != (value["verdict"], value.get("touching")):
            return False
        return not _are_posed_joins(kind, own, value) or _apart_mm(collection, own, value) < SAME_POSE_MM
    if kind is kinds.VARIANTS:  # The subject names the signs. Only their order or spelling can differ.
        return True
    if kind.refers_to:
        holders = collection.holders([own, value])
        return holders.get(own) == holders.get(value)
    return kind is kinds.SCALE and own["dpi"] == value["dpi"]


def difference(collection: Collection, theirs: Change, own: Any) -> str:
    """Name a subject and its two values."""
    kind, subject, value = theirs
    what, here, there = (
        subject_words(collection, kind, subject),
        *(value_words(collection, kind, one) for one in (own, value)),
    )
    if here == there and _are_posed_joins(kind, own, value):
        here = tr("another pose, {mm:.0f} mm away,", mm=_apart_mm(collection, own, value))
    return tr("{what}: {here} here, {there} there", what=what, here=here, there=there)


def _are_posed_joins(kind: Kind[Any], *values: Any) -> bool:
    """Tell whether these are accepted joins that each have a pose."""
    return kind is kinds.JOIN and all(
        one and one["verdict"] == "accepted" and one["b_to_a"] for one in values
    )


def _apart_mm(collection: Collection, own: Any, theirs: Any) -> float:
    """Measure how far two poses of the same scans put a piece from each other, on average."""
    b = collection.scans_by_key([theirs["b"]], removed=True)[theirs["b"]]
    mine, other = (np.vstack([np.reshape(one["b_to_a"], (2, 3)), [0, 0, 1]]) for one in (own, theirs))
    there_and_back = (np.linalg.pinv(mine) if own["b"] == b.key else mine) @ other
    rings_px = [outline.points_mm / b.mm_per_px for outline in scan_outlines(collection, b).outlines]
    moves = [ring @ there_and_back[:2, :2].T + there_and_back[:2, 2] - ring for ring in rings_px]
    return max((float(np.hypot(*move.T).mean()) * b.mm_per_px for move in moves), default=0.0)
