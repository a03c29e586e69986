"""Where the last `classify` placed fragments among the user's own script groups."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from estampage.cache import Key, Shelf, short_hash
from estampage.collection import Collection
from estampage.errors import EstampageError
from estampage.properties.property import OwnGroup
from estampage.workflows.estimates.requested import own_groups, record_estimates

PLACED = Shelf[tuple[str, float]]("own-groups", 1)


def store_placed(
    collection: Collection, names: Sequence[str], placed: Mapping[str, tuple[str, float]]
) -> None:
    """Keep the groups' names, and each placed fragment's group and probability, in place of earlier ones."""
    stamp = short_hash(sorted(placed.items()))
    with suppress(EstampageError):  # Without a cache, the main groups are still given.
        collection.cache.open(PLACED).put({Key(key, stamp): own for key, own in placed.items()})
    record_estimates(collection, own_groups={"names": list(names), "stamp": stamp} if names else {})


def placed_groups(collection: Collection, keys: Iterable[str]) -> dict[str, OwnGroup]:
    """Return the own group of each of some fragments that was placed in one, by key."""
    if not (stamp := own_groups(collection).get("stamp")):
        return {}
    found = collection.cache.open(PLACED).get_many(Key(key, stamp) for key in keys)
    return {key: OwnGroup(*own) for key, own in found.items()}
