"""The lists of the review, a page of cards at a time."""

from collections import defaultdict
from itertools import islice
from typing import Annotated, Literal

from fastapi import Query, Request

from estampage.collection import Collection, Scan
from estampage.collection.requests import requests
from estampage.collection.verdicts import JOINED, JoinRecord, Verdict
from estampage.messages import listing, tr
from estampage.properties import PROPERTIES
from estampage.web.candidates import (
    duplicate_card,
    group_card,
    join_card,
    known_card,
    proposed_group_card,
    verdict_card,
)
from estampage.web.shapes import LONGEST_NAME, Name, PageAsked
from estampage.web.workbench import Json
from estampage.workflows.duplicates.candidates import DuplicateCandidate
from estampage.workflows.duplicates.links import compare_scans
from estampage.workflows.duplicates.results import stored_duplicates
from estampage.workflows.joins.join import Join
from estampage.workflows.joins.known.queue import known_queue
from estampage.workflows.joins.proposals import LIKELY, propose_groups
from estampage.workflows.joins.queue import proposals, stored_joins
from estampage.workflows.pairs.queue import PairFilter, decided_pairs, open_pairs
from estampage.workflows.pairs.results import PairResults

QueueName = Literal["open", "join", "duplicate", "known", "groups", "deferred", "decided"]

PROPOSING_JOINS = 500


def read_filters(
    request: Request, book: Name = "", working_set: Name = "", least: Annotated[float, Query(ge=0, le=1)] = 0
) -> PairFilter:
    """Read the filters of a query. Each property has a parameter under its key."""
    limits = {prop.key: request.query_params.get(prop.key, "") for prop in PROPERTIES}
    return PairFilter(
        book, least, {key: text[:LONGEST_NAME] for key, text in limits.items() if text}, working_set
    )


def queue_page(collection: Collection, name: QueueName, filters: PairFilter, page: PageAsked) -> Json:
    """Return one page of the cards of a list."""
    if name == "groups":
        return _groups(collection, filters, page)
    if name == "known":
        return _known(collection, filters, page)
    if name == "deferred" or name == "decided":
        statuses = ("deferred",) if name == "deferred" else ("accepted", "rejected")
        found = decided_pairs(collection, statuses, filters, page.start, page.count)
        return {"items": [verdict_card(collection, one) for one in found.candidates], "more": found.more}
    return _proposed(collection, name, filters, page)


def present_card(collection: Collection, kind: str, a: Scan, b: Scan) -> Json | None:
    """Make the card of one pair: with its verdict, or as a search proposes it. None if it has neither."""
    record, pair = JoinRecord(collection, [a.fragment_key]), frozenset((a.fragment, b.fragment))
    if kind == "join" and record.status(*pair) == "known" and (card := known_pair_card(collection, a, b)):
        return card
    verdicts = [one for one in (record.verdicts if kind == "join" else record.duplicates) if one.pair == pair]
    if verdicts:
        return verdict_card(collection, verdicts[-1])
    if kind == "duplicate":
        return duplicate_card(collection, compare_scans(collection, a, b))
    found = sorted(proposals(collection, a.key, b.key), key=lambda one: not one.queued)
    return join_card(collection, found[0].join) if found else None


def known_pair_card(collection: Collection, a: Scan, b: Scan, number: int = 0) -> Json | None:
    """Show two members of a known group in one of their stored poses. None if there is none to confirm."""
    queue, pair = known_queue(collection, [a.fragment_key]), frozenset((a.fragment, b.fragment))
    found = (one for one in (queue.poses if queue else ()) if one.pose.pair == pair)
    return next((known_card(collection, one.as_listed, one.listed, number) for one in found), None)


def _known(collection: Collection, filters: PairFilter, page: PageAsked) -> Json:
    """List the known joins whose poses wait to be confirmed. With `must_pose`, those must be found first."""
    if (queue := known_queue(collection)) is None:
        return page.answer([], 0) | {"must_pose": True}
    unposable, waiting = [one.label for one in queue.unposable], [one.label for one in queue.unscanned]
    notices = [
        *([tr("Waiting for a scan: {joins}.", joins=listing(waiting, 5))] if waiting else []),
        *([tr("No pose was found for {joins}.", joins=listing(unposable, 5))] if unposable else []),
    ]
    probable = (one for one in queue.poses if one.pose.probability >= filters.least_probability)
    passing = (one for one in probable if filters.passes(collection, [one.pose.a, one.pose.b]))
    shown = list(islice(passing, page.end + 1))
    cards = [known_card(collection, one.as_listed, one.listed) for one in shown[page.start : page.end]]
    return {"items": cards, "more": len(shown) > page.end, "notices": notices}


def _proposed(collection: Collection, name: QueueName, filters: PairFilter, page: PageAsked) -> Json:
    """List the open pairs. Verified duplicates lead, since they are the surest and share their joins."""
    duplicates = stored_duplicates(collection) if name != "join" else None
    joins = stored_joins(collection, wait=False) if name != "duplicate" else None
    duplicates = duplicates.verified() if duplicates and name == "open" else duplicates
    searches: list[PairResults[Join | DuplicateCandidate]] = [one for one in (duplicates, joins) if one]
    found = open_pairs(searches, filters, page.start, page.count)
    cards = [
        join_card(collection, one) if isinstance(one, Join) else duplicate_card(collection, one)
        for one in found.candidates
    ]
    answer = {"items": cards, "more": found.more}
    if joins:
        return answer | {"further": found.further, "notices": joins.notices()}
    if name != "duplicate" and requests(collection, "joins"):
        return answer | {
            "notices": [tr("The cache no longer holds the joins. Search again to get them back.")]
        }
    return answer


def _groups(collection: Collection, filters: PairFilter, page: PageAsked) -> Json:
    """List the groups that likely joins propose, then those on record, the latest changed first."""
    results, record = stored_joins(collection, wait=False), JoinRecord(collection)
    likely = results.narrowed(least_probability=LIKELY).best(PROPOSING_JOINS) if results else []
    proposed = [
        group
        for group in propose_groups(collection, likely)
        if filters.passes(collection, [one.scan for one in group.placements])
    ]
    numbers = {id_: number for number, ids in enumerate(record.groups()) for id_ in ids}
    by_group: dict[int, list[Verdict]] = defaultdict(list)
    for one in record.verdicts + record.duplicates:
        if one.status in JOINED and (known := one.pair & numbers.keys()):
            by_group[numbers[min(known)]].append(one)
    recorded = [
        verdicts
        for verdicts in sorted(by_group.values(), key=lambda own: -max(one.step.id for one in own))
        if filters.passes(collection, [scan for one in verdicts for scan in (one.a, one.b)])
    ]
    cards = [proposed_group_card(collection, one) for one in proposed[page.start : page.end]]
    start, end = (max(0, place - len(proposed)) for place in (page.start, page.end))
    cards += [group_card(collection, verdicts) for verdicts in recorded[start:end]]
    return page.answer(cards, len(proposed) + len(recorded))
