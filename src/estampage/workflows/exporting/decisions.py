"""A person's decisions, as one file for a colleague."""

from collections import defaultdict
from pathlib import Path

from estampage.collection import Collection, kinds
from estampage.collection.scans import is_fragment_key, was_split_off
from estampage.exchange.decision_files import (
    DecisionFile,
    SharedDecision,
    SharedFragment,
    SharedScan,
    SharedStep,
)
from estampage.exchange.json_files import write_json
from estampage.messages import speaking


def export_decisions(collection: Collection, path: Path | str, *, author: str | None = None) -> int:
    """Write every decision that stands, or those of one author, and return how many.

    What was withdrawn or undone is noted too, so that a colleague who imported it earlier can follow.
    """
    steps: dict[int, SharedStep] = {}
    keys: set[str] = set()
    with collection.database.transaction(), speaking("en"):
        for one in collection.log.latest(kind for kind in kinds.BY_NAME.values() if kind.shared):
            step = one.step
            if step.source == "automatic" or author not in (None, step.author):
                continue
            if step.id not in steps:
                facts = {name: getattr(step, name) for name in ("summary", "author", "at", "note", "uid")}
                steps[step.id] = SharedStep(**facts, **vars(step.message), decisions=[])
            past = collection.log.past(one.kind, one.subject)
            replaces = list(dict.fromkeys(other.step.uid for other in past if other.id < one.id))
            steps[step.id].decisions.append(
                SharedDecision(kind=one.kind, subject=one.subject, value=one.value, replaces=replaces)
            )
            keys.update(filter(None, kinds.BY_NAME[one.kind].keys_of(one.subject, one.value)))
        fragments = _fragments(collection, set(filter(is_fragment_key, keys)))
        keys.update(key for fragment in fragments.values() for key in fragment.scans)
        scans = {
            key: SharedScan(
                label=scan.label,
                file=scan.file_name,
                sha256=scan.original.partition(".")[0],
                page=scan.page + 1,
                region_px=scan.region_px,
            )
            for key, scan in collection.scans_by_key(keys, removed=True).items()
        }
        undone = collection.log.steps("undone AND uid NOT IN (SELECT uid FROM steps WHERE NOT undone)")
    shared = DecisionFile(
        actions=list(steps.values()),
        scans=scans,
        fragments=fragments,
        undone=[step.uid for step in undone if author in (None, step.author)],
    )
    write_json(Path(path), shared.model_dump())
    return sum(one.value is not None for step in steps.values() for one in step.decisions)


def _fragments(collection: Collection, keys: set[str]) -> dict[str, SharedFragment]:
    """Each with the scans that it came with, or was split off with."""
    scans = defaultdict(list)
    for one in collection.log.about(keys, [kinds.SCAN, kinds.MOVED]):
        key = one.value if one.kind == kinds.MOVED.name else one.value["fragment_key"]
        if was_split_off(key) == (one.kind == kinds.MOVED.name):
            scans[key].append(one.subject)
    return {
        key: SharedFragment(id=collection.own_id(key), scans=scans[key], split_off=was_split_off(key))
        for key in sorted(collection.holders(keys))
    }
