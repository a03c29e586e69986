"""The machine's estimates for each fragment. They are kept until something that they rest on changes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from estampage.cache import Key, Shelf, short_hash
from estampage.collection import Collection
from estampage.collection.database import AMONG, listed
from estampage.errors import EstampageError
from estampage.messages import tr
from estampage.parallel import in_blocks
from estampage.progress import Progress, silent
from estampage.properties import PROPERTIES
from estampage.workflows.estimates.requested import are_requested, class_shares, own_groups, scale_factors
from estampage.workflows.signs.requested import reading_state, requested_scans

Estimates = dict[str, dict[str, Any]]
"""Under the name of each property that the machine can tell, the probability of each class.
Under `SIZES`, a `Size` for each scan with writing, by its key."""
SIZES = "writing sizes"

ESTIMATES = Shelf[Estimates]("estimates", 2, flushed=False)
FRAGMENTS_PER_BLOCK = 250
_SCANS = """SELECT fragments.key, changed, scans.key FROM fragments
    LEFT JOIN scans ON fragment_key = fragments.key AND NOT removed WHERE live"""


def estimates(collection: Collection, keys: Iterable[str] | None = None) -> dict[str, Estimates]:
    """Return the estimates of some fragments, or of all, by key. No typed property plays a part in them."""
    return dict(each_estimate(collection, keys))


def each_estimate(
    collection: Collection, keys: Iterable[str] | None = None, progress: Progress = silent
) -> Iterator[tuple[str, Estimates]]:
    """Yield the items of `estimates`, of which those of a whole catalogue would fill most of a gigabyte."""
    if not are_requested(collection):
        return
    entries, stamped, done = collection.cache.open(ESTIMATES), _stamped(collection, keys), 0
    for block in in_blocks(stamped, FRAGMENTS_PER_BLOCK):
        found, done = entries.get_many(block), done + len(block)
        if missing := [key for key in block if key.subject not in found]:
            new, failed = _estimate(collection, [key.subject for key in missing])
            with suppress(EstampageError):  # A cache that cannot be written costs only time.
                entries.put({key: new[key.subject] for key in missing if key.subject not in failed})
            found |= new
            progress(tr("Classifying"), done, len(stamped))
        yield from found.items()


def lacking_estimates(collection: Collection) -> list[str]:
    """List the keys of the fragments whose estimates are not stored."""
    return [key.subject for key in collection.cache.open(ESTIMATES).missing(_stamped(collection, None))]


def estimates_stamp(collection: Collection) -> str:
    """Return a stamp that changes whenever an estimate may, or "" if none was asked for."""
    if not are_requested(collection):
        return ""
    of_collection = class_shares(collection), own_groups(collection)
    return short_hash(
        collection.revision, reading_state(collection), _method_stamp(collection), of_collection
    )


def _method_stamp(collection: Collection) -> str:
    """Stamp what the estimates of all fragments rest on."""
    factors = {group: factor for group, factor in scale_factors(collection).items() if factor != 1}
    return short_hash([prop.stamp for prop in PROPERTIES], factors, reading_state(collection).method)


def _stamped(collection: Collection, keys: Iterable[str] | None) -> list[Key]:
    """Make the keys under which the present estimates of some fragments, or of all, are stored."""
    query = (_SCANS, []) if keys is None else (f"{_SCANS} AND fragments.key {AMONG}", [listed(keys)])
    requested, corrected = requested_scans(collection), reading_state(collection).corrected
    inputs = defaultdict(list)
    for key, changed, scan in collection.database.query(*query):
        inputs[key].append(f"{changed} {scan} {scan in requested} {corrected.get(scan)}")
    method = _method_stamp(collection)
    return [Key.of(key, method, sorted(own)) for key, own in inputs.items()]


def _estimate(collection: Collection, keys: Sequence[str]) -> tuple[dict[str, Estimates], set[str]]:
    """Run every predictor. Also return the keys of the fragments of which a scan could not be opened."""
    from estampage.properties.dating.model import scan_sizes
    from estampage.workflows.estimates.clues import FragmentClues

    clues = FragmentClues(collection, collection.fragments(keys))
    found: dict[str, Estimates] = {key: {} for key in keys}
    for prop in PROPERTIES:
        for key, probabilities in prop.predict(clues).items():
            if key not in clues.foreign:
                found[key][prop.name] = {name: float(f"{share:.3g}") for name, share in probabilities.items()}
    for key in clues.writing.keys() - clues.foreign:
        found[key][SIZES] = scan_sizes(clues.writing[key])
    return found, clues.failed
