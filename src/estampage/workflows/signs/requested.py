"""Which scans were asked to be read, and the stamp of the models that read them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from weakref import WeakKeyDictionary

from estampage.cache import short_hash
from estampage.collection import Collection, kinds
from estampage.collection.requests import record_request, requests
from estampage.models import fingerprint

READING_VERSION = 6
"""Raise it when the code changes what a reading says."""

_known: WeakKeyDictionary[Collection, tuple[int, frozenset[str]]] = WeakKeyDictionary()
"""Each open collection's `requested_scans` at some clock, since they are asked for scan after scan."""


@cache
def readers_stamp() -> str:
    """Stamp the code and the shipped models that a reading depends on."""
    from estampage.collection.outlines import OUTLINES
    from estampage.signs.finding import models_key
    from estampage.texts.language import LANGUAGE_MODEL
    from estampage.texts.order import ORDER_MODEL

    models = models_key(), fingerprint(ORDER_MODEL), fingerprint(LANGUAGE_MODEL)
    return short_hash(READING_VERSION, OUTLINES.method_stamp(), models)


def requested_scans(collection: Collection) -> frozenset[str]:
    """Return the keys of the scans that were read, and so are read again whenever that is needed."""
    clock, known = collection.clock, _known.get(collection)
    if known is None or known[0] != clock:
        listed = (request["options"]["scans"].split() for request in requests(collection, "reading"))
        known = _known[collection] = clock, frozenset().union(*listed)
    return known[1]


@dataclass(frozen=True)
class ReadingState:
    """What the readings depend on besides the scans and the typed texts, in a form that is quick to get."""

    requests: list[str]
    corrected: dict[str, int]
    """For each scan whose signs people have touched, a number that changes with those decisions."""
    method: str
    """The stamp of the models and of the choices of catalogue."""


_states: WeakKeyDictionary[Collection, tuple[tuple[int, int], ReadingState]] = WeakKeyDictionary()


def reading_state(collection: Collection) -> ReadingState:
    """Gather the `ReadingState`, unless nothing has changed since the last call."""
    moment = collection.clock, len(requested_scans(collection))
    if (known := _states.get(collection)) is None or known[0] != moment:
        corrected: dict[str, int] = {}
        for one in collection.log.latest([kinds.SIGN, kinds.SIGN_ORDER]):
            corrected[one.key] = hash((corrected.get(one.key, 0), one.id))
        choices = [(one.subject, one.value) for one in collection.decisions(kinds.SIGN_CATALOGUE)]
        read = [request["scope"] for request in requests(collection, "reading")]
        method = short_hash(choices, readers_stamp() if read or corrected else "")
        known = _states[collection] = moment, ReadingState(read, corrected, method)
    return known[1]


def request_reading(collection: Collection, keys: Iterable[str]) -> None:
    """Record that these scans were read. Those that are added later wait to be asked for."""
    if new := sorted(set(keys) - requested_scans(collection)):
        record_request(collection, "reading", f"scans {short_hash(new)}", {"scans": " ".join(new)})
        del _known[collection]
