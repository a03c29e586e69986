"""Verdicts on two fragments, and the sources of their join.

A verdict with a pose names the two scans that the pose is for, and follows them. One without names the
fragments. Either way it holds for them, under whatever ids and with whichever scans they now have.
"""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from estampage.collection.kinds.kind import Kind, Matrix
from estampage.messages import tr_later

Relation = Literal["same", "contained", "contains", "overlapping", ""]


class Credit(TypedDict):
    author: str
    at: str
    note: str


class JoinValue(TypedDict):
    verdict: Literal["accepted", "known", "rejected", "deferred"]
    a: str
    b: str
    b_to_a: Matrix | None
    """From b's pixels to a's, so that no new outline or model moves it."""
    touching: bool
    credit: NotRequired[Credit]
    """Who decided, where a later step only carried the verdict over to another scan."""
    in_chain: NotRequired[bool]
    """Whether a list only named the two in a row among three or more, so that they need not touch."""


class SourceValue(TypedDict):
    a: str
    b: str
    joined_by: str
    published_in: str


class DuplicateValue(TypedDict):
    verdict: Literal["accepted", "rejected", "deferred"]
    a: str
    b: str
    b_to_a: Matrix | None
    relation: Relation
    verified: NotRequired[bool]
    """Whether the pictures proved it. Left out, it is so wherever there is a relation."""


JOIN = Kind[JoinValue]("join", tr_later("join"), JoinValue, "pair")
DUPLICATE = Kind[DuplicateValue]("duplicate", tr_later("duplicate"), DuplicateValue, "pair")
JOIN_SOURCE = Kind[SourceValue]("join source", tr_later("source of the join"), SourceValue, "pair")
"""The subject is two fragments' keys, with a hash of the source as its item: a join may have several."""

VERDICTS: tuple[Kind[Any], ...] = (JOIN, DUPLICATE)
KINDS: tuple[Kind[Any], ...] = (*VERDICTS, JOIN_SOURCE)
