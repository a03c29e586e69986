"""The properties of a collection's fragments: stated, passed on by duplicates and joins, or predicted."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from estampage.cache import Index, short_hash
from estampage.collection import Collection, Decision, kinds
from estampage.collection.database import AMONG, listed
from estampage.collection.verdicts import JOINED, decisions_around
from estampage.errors import EstampageError
from estampage.joins.groups import connected
from estampage.messages import listing, tr
from estampage.properties import PROPERTIES
from estampage.properties.limits import Limits, has_values, may_have_values, wanted_values
from estampage.properties.property import (
    LEAST_PROBABILITY,
    LONGEST_TEXT,
    OwnGroup,
    Property,
    Source,
    read_value,
)
from estampage.properties.script_group import ScriptGroup
from estampage.properties.table import TABULATED, PropertyTable
from estampage.properties.values import (
    Values,
    completed,
    in_words,
    shared_values,
    stated_values,
    unread_cells,
    with_estimates,
)
from estampage.workflows.estimates.placed import placed_groups
from estampage.workflows.estimates.requested import class_shares, own_groups
from estampage.workflows.estimates.stored import each_estimate, estimates_stamp
from estampage.workflows.scans.browsing import find_fragments

MANY_FRAGMENTS = 2000
"""For more, all the fragments are read, and remembered until the collection changes."""
TABLE = Index("properties", 1)
_SCRIPT_GROUP = ScriptGroup()
_DESCRIPTIONS = """SELECT key, id, json_extract(fields, '$.metadata'), (
        SELECT json_extract(scans.fields, '$.book') FROM scans
        WHERE fragment_key = fragments.key AND NOT removed ORDER BY position LIMIT 1
    ) FROM fragments WHERE live"""


def fragment_properties(collection: Collection, keys: Iterable[str] | None = None) -> dict[str, Values]:
    """Return the values of some fragments, or of all, under their keys.

    A fragment's own value counts first, then its duplicates', then its group's, then the machine's.
    """
    wanted = None if keys is None else set(keys)
    if wanted is not None and len(wanted) <= MANY_FRAGMENTS:
        return _values(collection, wanted)
    everyone = _all_values(collection, properties_stamp(collection))
    return dict(everyone) if wanted is None else {key: everyone[key] for key in wanted if key in everyone}


def property_table(collection: Collection) -> PropertyTable:
    """Return the values of all fragments, in natural order. The cache keeps them for the next process."""
    return _table(collection, properties_stamp(collection))


@lru_cache(maxsize=1)
def _table(collection: Collection, stamp: str) -> PropertyTable:
    def build() -> list[dict[str, bytes]]:
        values = fragment_properties(collection)
        in_order = (key for key in find_fragments(collection).keys if key in values)
        return [PropertyTable.of({key: values[key] for key in in_order}).to_files()]

    try:
        files = collection.cache.index(TABLE, [list(one.classes) for one in TABULATED]).fetch(stamp, build)
    except EstampageError:  # A cache that cannot be written costs only time.
        return PropertyTable.from_files(build()[0])
    return PropertyTable.from_files(files.copies())


def passed_values(collection: Collection, keys: set[str] | None = None) -> dict[str, Values]:
    """Return the values that fragments lack themselves, and get from confirmed duplicates and joins."""
    decisions: list[Decision[Any]]
    if keys is None or len(keys) > MANY_FRAGMENTS:
        decisions = [*collection.decisions(kinds.DUPLICATE), *collection.decisions(kinds.JOIN)]
    else:
        decisions = decisions_around(collection, keys)
    duplicates, joins = (
        _confirmed_pairs(collection, decisions, kind.name) for kind in (kinds.DUPLICATE, kinds.JOIN)
    )
    stated = _stated(collection, {key for pair in duplicates + joins for key in pair})
    values = dict(stated)
    links: dict[Source, list[tuple[str, str]]] = {"duplicate": duplicates, "group": duplicates + joins}
    for source, pairs in links.items():
        bones: dict[str, list[str]] = defaultdict(list)
        for key, bone in connected(pair for pair in pairs if stated.keys() >= set(pair)).items():
            bones[bone].append(key)
        for members in bones.values():
            shared = shared_values((stated[key] for key in members), source)
            values |= {key: completed(values[key], shared) for key in members}
    passed = {
        key: {name: value for name, value in own.items() if value.source in links}
        for key, own in values.items()
    }
    return {key: own for key, own in passed.items() if own}


def fragments_having(collection: Collection, limits: Limits, keys: Iterable[str] | None = None) -> set[str]:
    """Return the keys of the fragments that are on record with the wanted values, or likely to have them."""
    wanted = wanted_values(limits)
    if keys is None and PropertyTable.can_answer(wanted):
        return property_table(collection).having(wanted)
    return {key for key, own in fragment_properties(collection, keys).items() if has_values(own, wanted)}


def fragments_within(collection: Collection, limits: Limits) -> set[str]:
    """Return the keys of the fragments that may have the wanted values, those with none on record included.

    Raises `EstampageError` for a text that is not understood and that no fragment has.
    """
    wanted, values = wanted_values(limits), fragment_properties(collection)
    for prop, value in wanted:
        if not (value.understood or any(has_values(own, [(prop, value)]) for own in values.values())):
            raise EstampageError(
                tr(
                    "{property}: {text} is not understood, and no fragment has it.",
                    property=tr(prop.label),
                    text=value.text,
                )
            )
    return {key for key, own in values.items() if may_have_values(own, wanted)}


def with_properties(
    collection: Collection, rows: Sequence[dict[str, Any]], limits: Limits
) -> list[dict[str, Any]]:
    """Fill the column `sorted_as` of a list of scans, and keep the rows within the limits, as `join` does."""
    holders, values = collection.holders(row["scan_key"] for row in rows), fragment_properties(collection)
    within = fragments_within(collection, limits) if wanted_values(limits) else values.keys()

    def sorted_as(key: str) -> str:
        words = in_words(values[key])
        return "; ".join(f"{tr(prop.label)} {words[prop.name]}" for prop in PROPERTIES if words[prop.name])

    return [
        row | {"sorted_as": sorted_as(key)}
        for row in rows
        if (key := holders.get(row["scan_key"], "")) in within
    ]


def properties_stamp(collection: Collection) -> str:
    """Return a hash that changes whenever the values of some fragment may."""
    passed = [
        (key, name, value.probabilities, value.source, value.text)
        for key, own in passed_values(collection).items()
        for name, value in own.items()
    ]
    methods = [prop.stamp for prop in PROPERTIES]
    return short_hash(collection.revision, methods, estimates_stamp(collection), sorted(passed))


def filter_choices(collection: Collection, prop: Property) -> list[tuple[str, str]]:
    """List what a property's filter offers in this collection, the user's own script groups included."""
    names = own_groups(collection).get("names", []) if prop.name == _SCRIPT_GROUP.name else []
    finer = [one for name in names if prop.subgroup(one := read_value(prop, name)) or not one.understood]
    return [*prop.choices(), *((one.text, one.text) for one in finer)]


def unread_notices(collection: Collection) -> list[str]:
    """Return one sentence that names each typed value that is neither understood nor learnt, if any."""
    learnt = own_groups(collection).get("names", [])
    if cells := [
        f"{heading} = {text[:LONGEST_TEXT]}"
        for heading, text in _unread(collection, collection.revision)
        if text not in learnt
    ]:
        return [tr("These values are not understood, and say nothing: {values}.", values=listing(cells))]
    return []


@lru_cache(maxsize=1)
def _all_values(collection: Collection, stamp: str) -> dict[str, Values]:
    return _values(collection, None)


def _values(collection: Collection, keys: set[str] | None) -> dict[str, Values]:
    """Gather the values of some fragments, or of all, from every source."""
    values = _stated(collection, keys)
    for key, passed in passed_values(collection, keys).items():
        if key in values:
            values[key] = completed(values[key], passed)
    priors = {name: tuple(own.items()) for name, own in class_shares(collection).items()}
    for key, estimated in each_estimate(collection, keys):
        values[key] = with_estimates(values[key], estimated, priors)
    for key, group in placed_groups(collection, values).items():
        values[key] = _with_own_group(values[key], group)
    return values


def _with_own_group(values: Values, group: OwnGroup) -> Values:
    """Add an own group to the estimated script group, unless a correction has since ruled it out."""
    value, classes = values.get(_SCRIPT_GROUP.name), read_value(_SCRIPT_GROUP, group.name).classes
    if not value or value.source != "machine":
        return values
    if classes and sum(share for name, share in value.probabilities if name in classes) < LEAST_PROBABILITY:
        return values
    return {**values, _SCRIPT_GROUP.name: replace(value, own_group=group)}


def _confirmed_pairs(
    collection: Collection, decisions: Sequence[Decision[Any]], kind: str
) -> list[tuple[str, str]]:
    """List the keys of the two fragments of each accepted or known pair of one kind."""
    ends = [
        (one.value["a"], one.value["b"])
        for one in decisions
        if one.kind == kind and one.value["verdict"] in JOINED
    ]
    holders = collection.holders(key for pair in ends for key in pair)
    return [(holders[a], holders[b]) for a, b in ends if a in holders and b in holders]


def _stated(collection: Collection, keys: set[str] | None) -> dict[str, Values]:
    """Read the values that some fragments, or all, have by their own metadata and number."""
    if keys is not None and len(keys) <= MANY_FRAGMENTS:
        return _read(collection.database.query(f"{_DESCRIPTIONS} AND key {AMONG}", [listed(keys)]))
    everyone = _all_stated(collection, collection.revision)
    return dict(everyone) if keys is None else {key: everyone[key] for key in keys if key in everyone}


@lru_cache(maxsize=1)
def _all_stated(collection: Collection, revision: str) -> dict[str, Values]:
    return _read(collection.database.query(_DESCRIPTIONS))


def _read(descriptions: Iterable[tuple[str, str, str, str | None]]) -> dict[str, Values]:
    return {
        key: stated_values(json.loads(metadata), id_, book or "") for key, id_, metadata, book in descriptions
    }


@lru_cache(maxsize=1)
def _unread(collection: Collection, revision: str) -> list[tuple[str, str]]:
    """List the cells that are not understood as (column, text), the commonest first."""
    cells = collection.database.query(
        """SELECT cell.key, cell.value, count(*) FROM fragments, json_each(fields, '$.metadata') AS cell
        WHERE live GROUP BY 1, 2"""
    )
    counts = Counter(
        {cell: count for heading, text, count in cells for cell in unread_cells({heading: text})}
    )
    return [cell for cell, _ in counts.most_common()]
