"""Files of decisions in version 1, which knew fragments only by the id on each scan."""

from collections import defaultdict
from dataclasses import asdict
from typing import Any

from estampage.collection import Collection, Step, format1, kinds
from estampage.collection.derived import Rank
from estampage.exchange.decision_files import DecisionFile, SharedDecision, SharedStep
from estampage.messages import tr
from estampage.workflows.importing.comparing import Conflict, Offer
from estampage.workflows.scans.identity import give_ids, merge_fragments

NEW_ID = kinds.Kind[str]("scan.id", kinds.ID.title, kinds.ID.shape, "scan")
"""Stands for the renaming, merge or split that gives a scan this id here. It is never logged."""

_FIELDS: dict[str, kinds.Kind[Any]] = {
    "fragment": NEW_ID,
    "side": kinds.SIDE,
    "medium": kinds.MEDIUM,
    "book": kinds.BOOK,
    "removed": kinds.REMOVED,
    "aliases": kinds.Kind[Any]("", kinds.ALIAS.title, list[str], "scan"),
    "metadata": kinds.Kind[Any]("", kinds.METADATA.title, dict[str, str], "scan"),
    "dpi": kinds.Kind[Any]("", kinds.SCALE.title, float, "scan"),
    "dpi_source": kinds.Kind[Any]("", kinds.SCALE.title, str, "scan"),
}


def upgraded(collection: Collection, shared: DecisionFile) -> DecisionFile:
    """The file with the kinds of version 2."""
    return shared.model_copy(update={"actions": [_step(collection, step) for step in shared.actions]})


def _step(collection: Collection, step: SharedStep) -> SharedStep:
    rows, edits = [], defaultdict[str, dict[str, Any]](dict)
    for one in step.decisions:
        if one.kind.startswith("scan.") and (field := _FIELDS.get(one.kind[5:])) and one.value is not None:
            field.to_json(one.value)
            edits[one.subject][one.kind[5:]] = one.value
        elif one.kind == "duplicate deferred" and one.subject.count("+") == 1:
            rows.append(format1.deferred_duplicate_row(*one.subject.split("+")))
        else:
            rows.append(format1.other_row(one.kind, one.subject, one.value))
    for key, fields in edits.items():
        if "fragment" in fields:
            rows.append((NEW_ID.name, key, fields["fragment"]))
        if "dpi" not in fields:
            fields.pop("dpi_source", None)
        # A whole list or table was logged. What the scan came with here is no news.
        added, scan = collection.decision(kinds.SCAN, key), collection.scans_by_key([key]).get(key)
        came_with = added.value if added else {"aliases": [], "metadata": {}}
        cells = {
            column: cell
            for column, cell in came_with["metadata"].items()
            if column in fields.get("metadata", ())
        }
        before = (asdict(scan) if scan else {}) | {
            "aliases": came_with["aliases"],
            "metadata": cells,
            "dpi_source": "table",
        }
        rows += format1.scan_rows(key, before, fields)
    message = format1.summary_message(step.summary)
    return step.model_copy(
        update={
            "decisions": [
                SharedDecision(kind=kind, subject=subject, value=value) for kind, subject, value in rows
            ],
            "uid": format1.step_uid(step.summary, step.author, step.at, step.note),
            **vars(message),
        }
    )


def take_ids(collection: Collection, step: Step, offers: list[Offer]) -> int:
    """Within a step: follow the offers of `NEW_ID`, and count those that were news. Raises `Conflict`."""
    ids, merging = {}, step.message.template in ("Merge {ids}", "Apply the table {name}")
    for offer in offers:
        _, key, id_ = offer.change
        scan, claims = collection.scans_by_key([key], removed=True)[key], collection.claims(id_)
        # The fragment that they merged it into may have been renamed here.
        target = (
            next((one for one, rank in claims.items() if rank != Rank.REMOVED), None) if merging else None
        )
        if scan.removed or scan.fragment == id_ or scan.fragment_key == target:
            continue
        own = collection.log.about([key, collection.home(key)], [kinds.ID, kinds.MERGED, kinds.MOVED])
        if any(one.step.uid == step.uid for one in own) or id_ in collection.fragment(key).former_ids:
            continue
        if any(not offer.follows(one) for one in own if one.key in (key, collection.home(key))):
            raise Conflict(
                tr(
                    "{id}, {what}: {here} here, {there} there",
                    id=scan.label,
                    what=tr(kinds.ID.title),
                    here=scan.fragment,
                    there=id_,
                )
            )
        # A table may have renamed it there to an id that another bone was given here.
        if target and step.message.template != "Merge {ids}" and collection.decision(kinds.ID, target):
            merging = False
        ids[key] = collection.own_id(target) if target and merging else id_
    if merging:
        _merge_as_named(collection, ids)
    else:
        give_ids(collection, ids, as_sides=False)
    return len(ids)


def _merge_as_named(collection: Collection, ids: dict[str, str]) -> None:
    """Give scans, by key, their ids. In version 1, the id of a fragment that keeps it recorded a merge."""
    kept = {
        id_: scan.fragment_key
        for id_ in set(ids.values())
        for scan in collection.scans_of(id_)
        if scan.key not in ids
    }
    for fragment in collection.fragments(collection.holders(ids).values()):
        if len(wanted := {ids.get(scan.key, "") for scan in fragment.scans}) == 1 and wanted <= kept.keys():
            merge_fragments(collection, [kept[wanted.pop()], fragment.key])
    give_ids(collection, ids, as_sides=False)
    for key, id_ in ids.items():
        if (own := collection.scan(key).fragment_key) != kept.setdefault(id_, own):
            merge_fragments(collection, [kept[id_], own])
