"""A person's decisions, as one file for a colleague."""

from collections import defaultdict
from pathlib import Path

from estampage.collection import Collection, Step, kinds
from estampage.collection.lineage import lineage, subjects_ever_decided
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
    shared = decision_file(collection, author)
    write_json(Path(path), shared.model_dump())
    return sum(one.value is not None for step in shared.actions for one in step.decisions)


def decision_file(collection: Collection, author: str | None = None) -> DecisionFile:
    """Gather the last word on every shared subject, with the steps that it takes into account."""
    decided: dict[int, list[SharedDecision]] = {}
    keys: set[str] = set()
    with collection.database.transaction(), speaking("en"):
        for kind, subject in subjects_ever_decided(collection, kinds.SHARED):
            own = lineage(collection, kind, subject)
            decided |= {step.id: [] for step in own.refusals if author in (None, step.author)}
            if own.last is None:
                continue
            maker, value = (own.decision.step, own.decision.value) if own.decision else (own.last, None)
            came_with_scan = own.decision and own.last.id == maker.id and maker.source == "automatic"
            if came_with_scan or author not in (None, maker.author, own.last.author):
                continue
            decided.setdefault(own.last.id, [])
            decided.setdefault(maker.id, []).append(
                SharedDecision(
                    kind=kind.name,
                    subject=subject,
                    value=value,
                    replaces=sorted(own.known - {maker.uid, own.last.uid}),
                    restored_by="" if own.last.id == maker.id else own.last.uid,
                )
            )
            keys.update(filter(None, kind.keys_of(subject, value)))
            if kind is kinds.MOVED and not value and (added := collection.decision(kinds.SCAN, subject)):
                keys.add(added.value["fragment_key"])
        fragments = _fragments(collection, set(filter(is_fragment_key, keys)))
        keys.update(key for fragment in fragments.values() for key in fragment.scans)
        steps = {step.id: step for step in reversed(collection.log.steps())}
        undone = {step.uid for step in steps.values() if step.undone and author in (None, step.author)}
        return DecisionFile(
            actions=[
                _shared_step(step, steps, decided[step.id]) for step in steps.values() if step.id in decided
            ],
            scans=_scans(collection, keys),
            fragments=fragments,
            undone=sorted(undone - {step.uid for step in steps.values() if not step.undone}),
        )


def _shared_step(step: Step, steps: dict[int, Step], decisions: list[SharedDecision]) -> SharedStep:
    """Describe a step for the file, given all steps by number."""
    facts = ("summary", "author", "at", "note", "uid", "reversal", "declines")
    return SharedStep(
        **{name: getattr(step, name) for name in facts},
        **vars(step.message),
        reverses=steps[step.reverses].uid if step.reverses else "",
        decisions=decisions,
    )


def _scans(collection: Collection, keys: set[str]) -> dict[str, SharedScan]:
    """Describe the scans among some keys."""
    return {
        key: SharedScan(
            label=scan.label,
            file=scan.file_name,
            sha256=scan.original.partition(".")[0],
            page=scan.page + 1,
            region_px=scan.region_px,
        )
        for key, scan in collection.scans_by_key(keys, removed=True).items()
    }


def _fragments(collection: Collection, keys: set[str]) -> dict[str, SharedFragment]:
    """Describe some fragments, each with the scans that it came with, or was split off with."""
    scans = defaultdict(list)
    for one in collection.log.about(keys, [kinds.SCAN, kinds.MOVED]):
        key = one.value if one.kind == kinds.MOVED.name else one.value["fragment_key"]
        if was_split_off(key) == (one.kind == kinds.MOVED.name):
            scans[key].append(one.subject)
    return {
        key: SharedFragment(id=collection.own_id(key), scans=scans[key], split_off=was_split_off(key))
        for key in sorted(collection.holders(keys))
    }
