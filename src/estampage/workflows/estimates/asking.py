"""Making the estimates of a whole collection, as `classify` and `join` do."""

from collections import defaultdict

from estampage.cache import Results
from estampage.collection import Collection, Scan
from estampage.errors import EstampageError
from estampage.progress import Progress, silent
from estampage.properties import PROPERTIES
from estampage.properties.dating.scale import scale_factor
from estampage.properties.shares import collection_shares
from estampage.workflows.estimates.clues import CLUE_STAGES, FragmentClues, clue_scans
from estampage.workflows.estimates.requested import record_estimates, scale_factors, scale_group
from estampage.workflows.estimates.stored import each_estimate, estimates, lacking_estimates
from estampage.workflows.signs.reading import Readings
from estampage.workflows.signs.requested import requested_scans

PIECES_FOR_SCALE, PIECES_FOR_SHARES = 200, 4000


def is_worth_reading(scan: Scan) -> bool:
    """Say whether a scan is read without being asked for. A photograph's signs are too unsure."""
    return scan.medium != "photograph"


def read_and_estimate(
    collection: Collection, *, scheduler: str = "", progress: Progress = silent
) -> dict[str, EstampageError]:
    """Read the scans and estimate the properties, where that is undone. Return the errors by scan key."""
    unread = collection.scans_by_key(set(collection.scan_keys()) - requested_scans(collection))
    failures = {}
    if to_read := list(filter(is_worth_reading, unread.values())):
        failures = Readings(collection, to_read, detect=True).compute(progress, scheduler)
    factors = _with_new_batches(collection, scale_factors(collection))
    record_estimates(collection, scale_factors=factors)
    if lacking := lacking_estimates(collection):
        scans = clue_scans(collection, collection.scans_held_by(lacking))
        failures |= Readings(collection, scans).compute(progress, scheduler)
        Results(collection, scans, *CLUE_STAGES).compute(progress, scheduler)
        for _ in each_estimate(collection, lacking, progress):
            pass
    record_estimates(collection, class_shares=_class_shares(collection))
    return failures


def _with_new_batches(collection: Collection, factors: dict[str, float]) -> dict[str, float]:
    """Add to the `scale_factors` those of the batches that have none yet."""
    batches = defaultdict(set)
    for scan in clue_scans(collection, collection.scans_held_by(lacking_estimates(collection))):
        if (group := scale_group(scan)) and group not in factors:
            batches[group].add(scan.fragment_key)
    for group, keys in batches.items():
        clues = FragmentClues(collection, collection.fragments(sorted(keys)[:PIECES_FOR_SCALE]))
        factors[group] = scale_factor(own for key, own in clues.writing.items() if key not in clues.foreign)
    return factors


def _class_shares(collection: Collection) -> dict[str, dict[str, float]]:
    """Find how common each class is, on a sample of the fragments. Keys are hashes, so it is a fair one."""
    query = "SELECT key FROM fragments WHERE live ORDER BY substr(key, -8) LIMIT ?"
    sample = estimates(collection, [key for (key,) in collection.database.query(query, [PIECES_FOR_SHARES])])
    return {
        prop.name: collection_shares([own[prop.name] for own in sample.values() if prop.name in own], usual)
        for prop in PROPERTIES
        if (usual := prop.usual_shares)
    }
