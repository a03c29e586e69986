"""A collection: one movable folder of originals, scans, decisions and cache."""

from estampage.collection.gate import Collection
from estampage.collection.kinds import Change, item_subject, pair_subject
from estampage.collection.log import Decision, Step
from estampage.collection.refusal import Refusal
from estampage.collection.scans import Fragment, FragmentSide, Scan, scan_key

__all__ = [
    "Change",
    "Collection",
    "Decision",
    "Fragment",
    "FragmentSide",
    "Refusal",
    "Scan",
    "Step",
    "item_subject",
    "pair_subject",
    "scan_key",
]
