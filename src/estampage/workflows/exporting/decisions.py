"""A person's decisions, as one file for a colleague."""

from pathlib import Path

from estampage.collection import Collection
from estampage.exchange.decision_files import (
    DecisionFile,
    SharedAction,
    SharedDecision,
    SharedScan,
    scan_keys,
)
from estampage.exchange.json_files import write_json


def export_decisions(collection: Collection, path: Path, *, author: str | None = None) -> int:
    """Write every decision that stands, or those of one author, and return how many."""
    decisions = [one for one in collection.decisions() if author in (None, one.action.author)]
    actions: dict[int, SharedAction] = {}
    for one in decisions:
        step = one.action
        empty = SharedAction(
            summary=step.summary, author=step.author, at=step.at, note=step.note, decisions=[]
        )
        shared = SharedDecision(kind=one.kind, subject=one.subject, value=one.value)
        actions.setdefault(step.id, empty).decisions.append(shared)
    keys = {key for one in decisions for key in scan_keys(one.kind, one.subject, one.value)}
    scans = {
        scan.key: SharedScan(
            label=scan.label,
            file=scan.file_name,
            sha256=scan.original.partition(".")[0],
            page=scan.page + 1,
            region_px=scan.region_px,
        )
        for scan in collection.scans(removed=True)
        if scan.key in keys
    }
    write_json(path, DecisionFile(actions=list(actions.values()), scans=scans).model_dump())
    return len(decisions)
