"""What is said of one fragment: an answer for each property, and the machine's reasons."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from estampage.collection import Collection
from estampage.collection.database import AMONG, listed
from estampage.messages import tr, tr_later
from estampage.properties import PROPERTIES
from estampage.properties.clues import Reason
from estampage.properties.property import Property, Value
from estampage.properties.values import property_of
from estampage.workflows.estimates.clues import FragmentClues
from estampage.workflows.estimates.stored import estimates
from estampage.workflows.properties import fragment_properties

CANNOT_TELL = "cannot tell"
SOURCE_NAMES = {
    "typed": tr_later("as typed"),
    "running head": tr_later("from the running head"),
    "number": tr_later("from the number"),
    "duplicate": tr_later("from a duplicate"),
    "group": tr_later("from a joined piece"),
    "machine": tr_later("estimated"),
    CANNOT_TELL: tr_later("cannot tell"),
}
DISPUTED_BELOW, FIRM = 0.02, 0.85
"""The machine disputes a stated value that it gives so little, where it gives another this much."""


@dataclass(frozen=True)
class Answer:
    """One property of one fragment."""

    value: str = ""
    """As a table has it, in any language. Empty if nothing can be told."""
    probability: float | None = None
    source: str = CANNOT_TELL
    words: str = ""
    """The value in the reader's language."""
    rival: "Answer | None" = None
    """The machine's own answer, where it firmly disagrees with a stated one."""
    own_group: bool = False
    """Whether it is one of the user's own script groups, as `classify` learnt them."""
    classes: tuple[str, ...] = field(default=(), repr=False)

    @property
    def is_explained(self) -> bool:
        """Whether the machine's `reasons` belong beside it."""
        return bool(self.rival) or (self.source == "machine" and not self.own_group)


@dataclass(frozen=True)
class Classified:
    """A fragment's answers, under `period`, `script_group`, `material`, `position` and `findspot`."""

    id: str
    key: str
    answers: Mapping[str, Answer]

    @property
    def disputes(self) -> list[str]:
        """A sentence for each stated value with which the machine firmly disagrees."""
        return [
            tr(
                "{property}: {value} is on record, but the machine says {other} ({share:.0%}).",
                property=tr(prop.label),
                value=answer.words,
                other=answer.rival.words,
                share=answer.rival.probability,
            )
            for prop in PROPERTIES
            if (answer := self.answers[prop.key]).rival
        ]


def classified(collection: Collection, keys: Iterable[str] | None = None) -> list[Classified]:
    """Return the answers for some fragments, or for all, in order of id. No scan is read for them."""
    wanted = None if keys is None else list(keys)
    values, estimated = fragment_properties(collection, wanted), estimates(collection, wanted)
    query = f"SELECT id, key FROM fragments WHERE key {AMONG} ORDER BY id"
    found = []
    for id_, key in collection.database.query(query, [listed(values)]):
        own, machine = values[key], estimated.get(key, {})
        answers = {prop.key: _answer(prop, own.get(prop.name), machine.get(prop.name)) for prop in PROPERTIES}
        found.append(Classified(id_, key, answers))
    return found


def reasons(collection: Collection, fragments: Sequence[Classified]) -> dict[str, dict[str, list[Reason]]]:
    """Return, by fragment key and then by property, the reasons that belong beside the answers.

    Where a finer property is explained by the same grounds, the coarser one is not explained again.
    """
    keys = [one.key for one in fragments]
    clues, estimated = FragmentClues(collection, collection.fragments(keys)), estimates(collection, keys)
    found = {}
    for one in fragments:
        own = {
            prop: prop.explain(clues, one.key, (answer.rival or answer).classes)
            for prop in PROPERTIES
            if (answer := one.answers[prop.key]).is_explained and prop.name in estimated.get(one.key, {})
        }
        repeated = {
            prop.refines
            for prop, why in own.items()
            if any(reason.excerpts or reason in own.get(_coarser(prop), ()) for reason in why)
        }
        shown = {
            prop: why for prop, why in own.items() if prop.name not in repeated or _stands_alone(prop, one)
        }
        found[one.key] = {
            prop.key: [*_opening(prop, one), *shown.get(prop, ())]
            for prop in PROPERTIES
            if prop in shown or not one.answers[prop.key].rival
        }
    return found


def _coarser(prop: Property) -> Property:
    """Return the property that one refines, or else itself."""
    return property_of(prop.refines) or prop


def _stands_alone(prop: Property, one: Classified) -> bool:
    """Say whether the machine disputes a property, and not the finer one whose reasons would serve."""
    finer = (other for other in PROPERTIES if other.refines == prop.name)
    return bool(one.answers[prop.key].rival) and not any(one.answers[other.key].rival for other in finer)


def _opening(prop: Property, one: Classified) -> list[Reason]:
    """Say whose reasons follow a disputed value, or name the record by which an estimate was narrowed."""
    if rival := one.answers[prop.key].rival:
        return [Reason(tr("Why the machine says {value}:", value=rival.words), 0.0)]
    if one.answers[prop.key].source != "machine":
        return []
    return [
        Reason(tr("{property}: {value} is on record.", property=tr(other.label), value=answer.words), 0.0)
        for other in PROPERTIES
        if other.refines == prop.name or prop.refines == other.name
        if (answer := one.answers[other.key]).classes and answer.source != "machine"
    ]


def _answer(prop: Property, value: Value | None, estimate: Mapping[str, float] | None = None) -> Answer:
    """Put a value as an answer, and set the machine's own `estimate` against it if it was stated."""
    if value is None or not (value.probabilities or value.text):
        return Answer()
    if value.source == "machine":
        if not prop.is_answer(value):
            return Answer()
        classes, (words, share) = tuple(prop.likeliest(value)[0]), prop.estimate_words(value)
        cell = words if value.own_group else prop.cell(classes)
        return Answer(cell, round(share, 3), "machine", words, None, bool(value.own_group), classes)
    if not value.probabilities:
        return Answer() if value.understood else Answer(value.text, 1.0, value.source, value.text)
    rival = None
    if (
        estimate
        and prop.may_dispute(value)
        and sum(estimate.get(name, 0) for name in value.classes) < DISPUTED_BELOW
    ):
        own = _answer(prop, Value.of(estimate, "machine"))
        rival = own if (own.probability or 0) >= FIRM else None
    words = value.text or prop.class_names(value.classes)
    return Answer(
        prop.cell(value.classes, value.text), 1.0, value.source, words, rival, classes=value.classes
    )
