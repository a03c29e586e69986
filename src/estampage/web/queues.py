"""The lists of the review, a page of cards at a time. Reading one searches nothing."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import Query, Request

from estampage.collection import Collection, Decision, Scan, kinds
from estampage.collection.verdicts import JOINED, JoinRecord, Verdict, as_verdicts
from estampage.names import book_key
from estampage.properties import PROPERTIES
from estampage.web.candidates import duplicate_card, group_card, join_card, proposed_group_card, verdict_card
from estampage.web.shapes import LONGEST_NAME, Name, PageAsked
from estampage.web.workbench import Json
from estampage.workflows.duplicates.candidates import DuplicateCandidate
from estampage.workflows.duplicates.links import compare_scans
from estampage.workflows.duplicates.results import stored_duplicates
from estampage.workflows.joins.proposals import propose_groups
from estampage.workflows.joins.queue import proposals, stored_joins
from estampage.workflows.properties import fragments_having
from estampage.workflows.scans.browsing import scan_book

QueueName = Literal["open", "join", "duplicate", "groups", "deferred", "decided"]

PAIRS_AHEAD = 100
"""How far ahead the page counts the pairs that are likely true."""
PROPOSING_JOINS = 500


@dataclass(frozen=True)
class Filters:
    """A pair passes if either piece does. `least` is a probability, and bears only on proposed joins."""

    book: str
    least: float
    limits: dict[str, str]

    def passes(self, collection: Collection, scans: Sequence[Scan]) -> bool:
        if self.book and book_key(self.book) not in map(scan_book, scans):
            return False
        keys = [scan.fragment_key for scan in scans]
        return not self.limits or bool(fragments_having(collection, self.limits, keys))


def read_filters(
    request: Request, book: Name = "", least: Annotated[float, Query(ge=0, le=1)] = 0
) -> Filters:
    """Read the filters of a query. Each property has a parameter under its key."""
    limits = {prop.key: request.query_params.get(prop.key, "") for prop in PROPERTIES}
    return Filters(book, least, {key: text[:LONGEST_NAME] for key, text in limits.items() if text})


def queue_page(collection: Collection, name: QueueName, filters: Filters, page: PageAsked) -> Json:
    if name == "groups":
        return _groups(collection, filters, page)
    if name == "deferred" or name == "decided":
        return _verdicts(
            collection, ("deferred",) if name == "deferred" else ("accepted", "rejected"), filters, page
        )
    return _proposed(collection, name, filters, page)


def present_card(collection: Collection, kind: str, a: Scan, b: Scan) -> Json | None:
    """One pair as it now stands: with its verdict, or as a search proposes it. None if it is neither."""
    record, pair = JoinRecord(collection, [a.fragment_key]), frozenset((a.fragment, b.fragment))
    verdicts = [one for one in (record.verdicts if kind == "join" else record.duplicates) if one.pair == pair]
    if verdicts:
        return verdict_card(collection, verdicts[-1])
    if kind == "duplicate":
        return duplicate_card(collection, compare_scans(collection, a, b))
    found = sorted(proposals(collection, a.key, b.key), key=lambda one: not one.queued)
    return join_card(collection, found[0].join) if found else None


def _proposed(collection: Collection, name: QueueName, filters: Filters, page: PageAsked) -> Json:
    """Verified duplicates lead, since they are the surest and a duplicate shares its joins."""
    stored = stored_duplicates(collection) if name != "join" else None
    results = stored_joins(collection) if name != "duplicate" else None
    duplicates: list[DuplicateCandidate] = []
    asked = page.end + 1
    while stored and len(duplicates) <= page.end:
        best = stored.best(asked, statuses=[""])
        found = [one for one in best if one.relation or name == "duplicate"]
        duplicates = [one for one in found if filters.passes(collection, [one.a, one.b])]
        stored, asked = stored if len(found) == asked else None, 4 * asked
    cards = [duplicate_card(collection, one) for one in duplicates[page.start : page.end]]
    answer = {"items": cards, "more": len(duplicates) > page.end}
    if not results:
        return answer
    results = results.narrowed(book=filters.book, least_probability=filters.least, **filters.limits)
    start, count = max(0, page.start - len(duplicates)), page.count - len(cards)
    cards += [join_card(collection, one) for one in results.best(count, start=start, statuses=[""])]
    further = results.probabilities(start + count + PAIRS_AHEAD, statuses=[""])[start + count :]
    return answer | {
        "more": answer["more"] or bool(further),
        "further": further,
        "notices": results.notices(),
    }


def _verdicts(collection: Collection, statuses: Sequence[str], filters: Filters, page: PageAsked) -> Json:
    """The newest first. Only so many are looked up as fill the page."""
    every: list[Decision[Any]] = [*collection.decisions(kinds.JOIN), *collection.decisions(kinds.DUPLICATE)]
    decisions = [one for one in every if one.value["verdict"] in statuses]
    decisions.sort(key=lambda one: -one.id)
    found: list[Verdict] = []
    for start in range(0, len(decisions), page.end + 1):
        if len(found) > page.end:
            break
        verdicts = as_verdicts(collection, decisions[start : start + page.end + 1])
        record = JoinRecord(collection, {one.a.fragment_key for one in verdicts})
        in_force = {(one.kind, one.subject) for one in (*record.verdicts, *record.duplicates)}
        found += [
            one
            for one in verdicts
            if (one.kind, one.subject) in in_force and filters.passes(collection, [one.a, one.b])
        ]
    cards = [verdict_card(collection, one) for one in found[page.start : page.end]]
    return {"items": cards, "more": len(found) > page.end}


def _groups(collection: Collection, filters: Filters, page: PageAsked) -> Json:
    """The groups that likely joins propose, then those on record, the latest changed first."""
    results, record = stored_joins(collection), JoinRecord(collection)
    proposed = [
        group
        for group in (propose_groups(collection, results.best(PROPOSING_JOINS)) if results else [])
        if filters.passes(collection, [one.scan for one in group.placements])
    ]
    numbers = {id_: number for number, ids in enumerate(record.groups()) for id_ in ids}
    held: dict[int, list[Verdict]] = defaultdict(list)
    for one in record.verdicts + record.duplicates:
        if one.status in JOINED and (known := one.pair & numbers.keys()):
            held[numbers[min(known)]].append(one)
    recorded = [
        verdicts
        for verdicts in sorted(held.values(), key=lambda own: -max(one.step.id for one in own))
        if filters.passes(collection, [scan for one in verdicts for scan in (one.a, one.b)])
    ]
    cards = [proposed_group_card(collection, one) for one in proposed[page.start : page.end]]
    start, end = (max(0, place - len(proposed)) for place in (page.start, page.end))
    cards += [group_card(collection, verdicts) for verdicts in recorded[start:end]]
    return page.answer(cards, len(proposed) + len(recorded))
