"""A page that was added whole, and is now split into its pieces."""

from collections.abc import Sequence

import numpy as np

from estampage.collection import Collection, Scan, kinds, pair_subject
from estampage.collection.assemblies import place_pair
from estampage.collection.kinds.pairs import Credit
from estampage.collection.verdicts import JoinRecord, Verdict
from estampage.imaging.geometry import Outline
from estampage.messages import tr
from estampage.workflows.scans.removing import work_on


def replace_by_pieces(collection: Collection, whole: Scan, pieces: Sequence[Scan]) -> list[str]:
    """Within a step: remove the page, and hand each posed join to the piece that it was about.

    Returns notes that say so, and that name every decision which stays with the page.
    """
    notes = [tr("{scan} was removed, now that its pieces are fragments.", scan=whole.label)]
    for join in JoinRecord(collection, [whole.fragment_key]).verdicts:
        if whole.key in (join.a.key, join.b.key) and (
            piece := _joined_piece(collection, join, whole, pieces)
        ):
            _hand_over(collection, join, whole, piece)
            notes.append(tr("{join} now names the piece {piece}.", join=join.label, piece=piece.label))
    notes += [
        tr("This stays with the removed page, and comes back if you undo: {step}.", step=step)
        for step in work_on(collection, [whole])
    ]
    collection.decide(kinds.REMOVED, whole.key, True)
    return notes


def _joined_piece(collection: Collection, join: Verdict, whole: Scan, pieces: Sequence[Scan]) -> Scan | None:
    """The piece whose box holds most of the outline that the join is about, if one holds nearly all."""
    if join.b_to_a is None:
        return None
    placed = place_pair(collection, join.a, join.b, join.b_to_a)
    outline: Outline = next(one.outline for one in placed if one.scan.key == whole.key)
    points_px = outline.points_mm / whole.mm_per_px

    def share(piece: Scan) -> float:
        near, far = np.reshape(piece.region_px or (0, 0, 0, 0), (2, 2))
        return float(((near <= points_px) & (points_px <= far)).all(axis=1).mean())

    best = max(pieces, key=share)
    return best if share(best) > 0.9 else None


def _hand_over(collection: Collection, join: Verdict, whole: Scan, piece: Scan) -> None:
    """A piece has its page's pixels, so the pose holds as it is."""
    decision = collection.decision(kinds.JOIN, join.subject)
    assert decision
    value = decision.value.copy()
    value["a"], value["b"] = (piece.key if key == whole.key else key for key in (value["a"], value["b"]))
    value["credit"] = Credit(author=join.step.author, at=join.step.at, note=join.step.note)
    collection.decide(kinds.JOIN, join.subject, None)
    collection.decide(kinds.JOIN, pair_subject(value["a"], value["b"]), value)
