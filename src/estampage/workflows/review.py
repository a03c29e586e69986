"""The queue of proposed joins and duplicates, and a verdict on one of them."""

from typing import Literal

from estampage.collection import Collection, Scan
from estampage.collection.verdicts import STATUS_NAMES, JoinRecord, read_verdicts
from estampage.errors import EstampageError
from estampage.imaging.geometry import Pose
from estampage.messages import tr
from estampage.workflows.duplicates.candidates import DuplicateCandidate
from estampage.workflows.duplicates.links import decide_duplicate, deferred_duplicates
from estampage.workflows.duplicates.results import stored_duplicates
from estampage.workflows.joins.decisions import accept_join, defer_join, reject_join, retract_join
from estampage.workflows.joins.join import Join
from estampage.workflows.joins.queue import stored_joins

QUEUE_LENGTH = 100
DOUBTFUL_DUPLICATES = 20

Ruling = Literal["accepted", "rejected", "deferred", ""]
"""The empty ruling retracts."""


def open_candidates(collection: Collection, kind: str = "") -> list[Join | DuplicateCandidate]:
    """The best undecided pairs of one kind, `join` or `duplicate`, or of both.

    Verified duplicates lead, since they are the surest and a duplicate shares its joins. Doubtful ones close.
    """
    results = stored_joins(collection) if kind != "duplicate" else None
    joins = results.best(QUEUE_LENGTH, statuses=[""]) if results else []
    stored = stored_duplicates(collection) if kind != "join" else None
    duplicates = stored.best(QUEUE_LENGTH + DOUBTFUL_DUPLICATES, statuses=[""]) if stored else []
    verified = [one for one in duplicates if one.relation][:QUEUE_LENGTH]
    doubtful = [one for one in duplicates if not one.relation][:DOUBTFUL_DUPLICATES]
    return [*verified, *joins, *doubtful]


def deferred_candidates(collection: Collection) -> list[Join | DuplicateCandidate]:
    """The pairs that were put aside and that a search still proposes, best first."""
    results = stored_joins(collection)
    aside = [one for one in read_verdicts(collection) if one.status == "deferred"]
    found = (results and results.between(one.a.fragment, one.b.fragment) for one in aside)
    joins = sorted((one for one in found if one and one.status == "deferred"), key=lambda one: -one.score)
    return [*deferred_duplicates(collection), *joins]


def duplicate_status(collection: Collection, a: Scan, b: Scan) -> str:
    return JoinRecord(collection, [a.fragment_key]).duplicate_status(a.fragment, b.fragment)


def rule_on_join(
    collection: Collection,
    a: Scan,
    b: Scan,
    b_to_a: Pose | None,
    ruling: Ruling,
    *,
    seen: str,
    author: str = "",
    note: str = "",
) -> None:
    """`seen` is the status that the person was shown. A verdict made elsewhere since is never overwritten."""
    with collection.gate():
        _check_unchanged(a, b, seen, JoinRecord(collection, [a.fragment_key]).status(a.fragment, b.fragment))
        if ruling == "accepted":
            accept_join(collection, a, b, b_to_a, author=author, note=note)
        elif ruling == "rejected":
            reject_join(collection, a, b, author=author, note=note)
        elif ruling == "deferred":
            defer_join(collection, a, b, b_to_a, author=author, note=note)
        else:
            retract_join(collection, a.fragment, b.fragment, author=author, note=note)


def rule_on_duplicate(
    collection: Collection, a: Scan, b: Scan, ruling: Ruling, *, seen: str, author: str = "", note: str = ""
) -> None:
    """Like `rule_on_join`."""
    with collection.gate():
        _check_unchanged(a, b, seen, duplicate_status(collection, a, b))
        decide_duplicate(collection, a.key, b.key, ruling or None, author=author, note=note)


def _check_unchanged(a: Scan, b: Scan, seen: str, status: str) -> None:
    if status != seen:
        raise EstampageError(
            tr(
                "{a} · {b} was decided elsewhere meanwhile: it is now {status}.",
                a=a.fragment,
                b=b.fragment,
                status=tr(STATUS_NAMES[status]),
            )
        )
