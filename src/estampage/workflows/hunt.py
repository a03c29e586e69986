"""The hunt from one fragment: its parallels, its partners by text, and its neighbours in script and place."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from estampage.cache import Results
from estampage.collection import Collection, Fragment
from estampage.collection.verdicts import STATUS_NAMES, JoinRecord
from estampage.errors import EstampageError
from estampage.messages import tr, tr_later
from estampage.progress import Progress, silent
from estampage.properties.weighing import compare_properties, weigh_properties
from estampage.workflows.estimates.requested import are_requested
from estampage.workflows.properties import fragment_properties, property_table
from estampage.workflows.scans.browsing import in_order
from estampage.workflows.texts.corpus import obverses
from estampage.workflows.texts.partners import find_text_partners
from estampage.workflows.texts.search import find_parallels

ListName = Literal["parallels", "partners", "neighbours"]

LIST_TITLES: dict[ListName, str] = {
    "parallels": tr_later("Parallels"),
    "partners": tr_later("Partners by text"),
    "neighbours": tr_later("Same script, neighbouring place"),
}
SHORTLISTED_NEIGHBOURS = 600
WORTH_SAYING = 0.3
"""The least log odds at which two places are called neighbouring."""


@dataclass(frozen=True)
class Lead:
    """A fragment that is worth a look."""

    fragment: Fragment
    score: float
    """For a parallel, the share of the wording that it has. Otherwise the log odds that it gains."""
    reasons: tuple[str, ...] = ()
    text: tuple[tuple[str, bool], ...] = ()
    """Its inscriptions in stretches, each with whether it is shared."""
    relation: str = ""
    """What is on record about the two, in words."""


_Found = tuple[str, float, tuple[str, ...], Sequence[tuple[str, bool]]]
"""A fragment's id, and the score, reasons and text of its `Lead`."""


def hunt(
    collection: Collection, name: str, which: ListName, *, top: int = 50, progress: Progress = silent
) -> list[Lead]:
    """List a fragment's `parallels`, its `partners` by text, or its `neighbours`, best first.

    No picture is needed. Raises `EstampageError`, with the cause, if too little is known of it for that list.
    """
    if which not in _FINDERS:
        raise EstampageError(tr("Choose parallels, partners or neighbours, not {name}.", name=which))
    if top < 1:
        raise EstampageError(tr("At least one partner must be asked for."))
    own, leads = collection.fragment(name), []
    record = JoinRecord(collection, [own.key])
    for id_, score, reasons, text in _FINDERS[which](collection, name, top, progress):
        fragment = collection.fragment(id_)
        if record.are_duplicates(own.id, id_):
            relation = tr("A duplicate")
        else:
            status = record.status(own.id, id_)
            relation = status and tr("Join: {status}", status=tr(STATUS_NAMES[status]))
        leads.append(Lead(fragment, score, reasons, tuple(text) or _plain(fragment.transcription), relation))
    return leads


def _plain(lines: Sequence[str]) -> tuple[tuple[str, bool], ...]:
    return (("\n".join(lines), False),) if lines else ()


def _parallels(collection: Collection, name: str, top: int, progress: Progress) -> list[_Found]:
    hits = find_parallels(collection, name, top=top, progress=progress)
    return [(hit.id, hit.score or 0.0, () if hit.typed else (tr("Draft"),), hit.parts) for hit in hits]


def _partners(collection: Collection, name: str, top: int, progress: Progress) -> list[_Found]:
    found = find_text_partners(collection, name, top=top, progress=progress)
    return [(one.b, one.score, one.reasons, _plain(one.b_text)) for one in found]


def _neighbours(collection: Collection, name: str, top: int, progress: Progress) -> list[_Found]:
    """Rank the fragments that properties and places on the shell speak for. Ties go to the nearer number."""
    own = collection.fragment(name)
    own_values = fragment_properties(collection, [own.key])[own.key]
    if not any(
        (value := own_values.get(one)) and value.probabilities for one in ("script group", "position")
    ):
        advice = "" if are_requested(collection) else " " + tr("Classify the collection to estimate them.")
        raise EstampageError(
            tr("Neither the script group nor the place of {id} is known.", id=own.id) + advice
        )
    table = property_table(collection)
    apart = np.abs(np.arange(len(table.keys)) - table.keys.index(own.key))
    rough = np.where(apart > 0, table.rough_log_odds(own_values) - apart / 1e9, -np.inf)
    count = min(max(SHORTLISTED_NEIGHBOURS, top), len(rough) - 1)
    rows = np.argpartition(-rough, count)[:count]
    others = in_order(collection, [table.keys[row] for row in rows[np.argsort(-rough[rows])]])
    values = fragment_properties(collection, (one.key for one in others))
    pieces, places = [own_values, *(values[one.key] for one in others)], np.arange(1, len(others) + 1)
    nearness = _nearness(collection, own, others)
    scores = nearness + sum(weigh_properties(pieces, 0 * places, places).values())
    found: list[_Found] = []
    for place in np.argsort(-scores, kind="stable")[: min(top, np.count_nonzero(scores > 0))].tolist():
        matches = compare_properties(own_values, pieces[place + 1])
        reasons = [one.sentence for one in matches if one.is_clear]
        if nearness[place] >= WORTH_SAYING:
            reasons.append(tr("The two pieces come from neighbouring places on a plastron."))
        found.append((others[place].id, float(scores[place]), tuple(reasons), ()))
    return found


def _nearness(collection: Collection, own: Fragment, others: Sequence[Fragment]) -> np.ndarray:
    """Give the log odds that each of some pieces lay next to one, as far as `classify` has placed them."""
    if not (own.scans and are_requested(collection)):
        return np.zeros(len(others))
    from estampage.properties.nearness import neighbour_log_odds  # They bring OpenCV.
    from estampage.properties.shell_place import SHELL_PLACE
    from estampage.workflows.estimates.shell_places import SHELL_PLACES

    scans = [scan for one in (own, *others) for scan in obverses(one)[:1]]
    results = Results(collection, scans, SHELL_PLACES)
    missing, places = results.missing(SHELL_PLACES), np.zeros(1 + len(others), SHELL_PLACE)
    numbers = {one.key: number for number, one in enumerate((own, *others))}
    for scan, found in results.values(SHELL_PLACES, [scan for scan in scans if scan.key not in missing]):
        if not isinstance(found, EstampageError) and len(found):
            places[numbers[scan.fragment_key]] = found[0]
    return neighbour_log_odds(places[0], places[1:]) if others else np.zeros(0)


_FINDERS: dict[ListName, Callable[[Collection, str, int, Progress], list[_Found]]] = {
    "parallels": _parallels,
    "partners": _partners,
    "neighbours": _neighbours,
}
