"""A collection: one movable folder of originals, scans, decisions and cache."""

from estampage.collection.decisions import Action, Decision, pair_subject
from estampage.collection.scans import Fragment, Scan, scan_key
from estampage.collection.store import Collection

__all__ = ["Action", "Collection", "Decision", "Fragment", "Scan", "pair_subject", "scan_key"]
